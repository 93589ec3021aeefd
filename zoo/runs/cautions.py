"""What must be said wherever a run's score is shown."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from zoo.runs.result import Result

MOST_SHOWN = 12


def cautions(result: Result, with_walks: bool = True) -> list[str]:
    """The gravest first. Warnings and reasons may name people, so they come only `with_walks`."""
    lines = [
        f"out of date: {Path(source.path).name} has changed since the run"
        for source in result.sources
        if source.has_changed
    ]
    if result.skipped:
        by_cohort = ", ".join(
            f"{count} in {cohort}" + " (so none of that cohort is scored)" * (cohort not in result.cohorts)
            for cohort, count in Counter(walk.cohort for walk in result.skipped).items()
        )
        lines.append(f"{_counted(len(result.skipped), 'walk')} skipped: {by_cohort}")
    if with_walks:
        return [*lines, *result.warnings, *(f"skipped {walk}" for walk in result.skipped)]
    return lines + [f"{_counted(len(result.warnings), 'warning')}, in result.json"] * bool(result.warnings)


def abridged(lines: Sequence[str]) -> list[str]:
    more = len(lines) - MOST_SHOWN
    return [*lines[:MOST_SHOWN], f"and {more} more, in result.json"] if more > 1 else list(lines)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
