"""What a user is told when something is wrong."""

import difflib
import warnings
from collections.abc import Iterable


class ZooError(ValueError):
    """A mistake that the user can mend. The command line prints it alone and exits with status 2."""


class UnusableWalk(ZooError):
    """One walk cannot be used. It is listed with this reason, and the work goes on without it."""


class ZooWarning(UserWarning):
    """Something that changes how a result should be read."""


def warn(message: str) -> None:
    warnings.warn(message, ZooWarning, stacklevel=2)


def unknown(kind: str, name: str, known: Iterable[str]) -> ZooError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from: {', '.join(choices) or '(none)'}"
    return ZooError(f"unknown {kind} '{name}'; {hint}")
