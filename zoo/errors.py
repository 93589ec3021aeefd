"""What a user is told when something is wrong."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_recorders: ContextVar[tuple[list[str], ...]] = ContextVar("recorders", default=())


class ZooError(ValueError):
    """A mistake that the user can mend. The command line prints it alone and exits with status 2."""


class UnusableWalk(ZooError):
    """One walk cannot be used. It is listed with this reason, and the work goes on without it."""


class ZooWarning(UserWarning):
    """Something that changes how a result should be read."""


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


def require(kind: str, name: str, known: Iterable[str]) -> None:
    choices = list(known)
    if name not in choices:
        raise unknown(kind, name, choices)
