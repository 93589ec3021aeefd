"""What a user is told when something is wrong."""

import difflib
import errno
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Number = TypeVar("Number", int, float)

_recorders: ContextVar[tuple[list[str], ...]] = ContextVar("recorders", default=())


class ZooError(ValueError):
    """A mistake that the user can mend. The command line prints it alone and exits with status 2."""


class UnusableWalk(ZooError):
    """One walk cannot be used. It is listed with this reason, and the work goes on without it."""


class ZooWarning(UserWarning):
    """Something that changes how a result should be read."""


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def warn(message: str) -> None:
    for recorded in _recorders.get():
        if message not in recorded:
            recorded.append(message)
    warnings.warn(message, ZooWarning, stacklevel=2)


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """Collect the block's warnings for a result, whether or not Python's filters show them."""
    recorded: list[str] = []
    token = _recorders.set((*_recorders.get(), recorded))
    try:
        yield recorded
    finally:
        _recorders.reset(token)


def unknown(kind: str, name: str, known: Iterable[str]) -> ZooError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from: {', '.join(choices) or '(none)'}"
    return ZooError(f"unknown {kind} '{name}'; {hint}")


def within(key: str, value: Number, least: float, most: float = math.inf) -> Number:
    """The value of a setting, unless it lies outside these bounds."""
    if not isinstance(value, int | float) or not least <= value <= most or math.isinf(value):
        bounds = f"{least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
        raise ZooError(f"{key} must be {bounds}, not {value}")
    return value


def require(kind: str, name: str, known: Iterable[str]) -> None:
    choices = list(known)
    if name not in choices:
        raise unknown(kind, name, choices)
