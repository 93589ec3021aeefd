"""Telling whoever listens how a training goes, epoch by epoch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[int, dict[str, float]], None]
"""It is given the epoch of the training under way, from 1, and that epoch's losses."""

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def watched(by: Listener) -> Iterator[None]:
    token = listener.set(by)
    try:
        yield
    finally:
        listener.reset(token)
