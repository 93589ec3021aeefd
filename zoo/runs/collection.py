"""Which of the runs in some folders belong in a report."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from zoo.errors import ZooError
from zoo.files.console import say
from zoo.files.identity import identity
from zoo.runs.folder import RESULT
from zoo.runs.stored import StoredRun


def runs_among(folders: Iterable[Path]) -> tuple[list[StoredRun], list[ZooError]]:
    """Those that are whole, and what is wrong with the others."""
    runs, faults = [], []
    for folder in folders:
        try:
            (run := StoredRun(folder)).verify()
            runs.append(run)
        except ZooError as error:
            faults.append(error)
    return runs, faults


def current(runs: Sequence[StoredRun], preferred: Collection[Path] = ()) -> list[StoredRun]:
    """A study may hold a cell twice, from before and after a file or some code changed. One counts."""

    def merit(run: StoredRun) -> tuple[bool, bool, int]:
        is_fresh = not any(source.has_changed for source in run.result.sources)
        return run.path in preferred, is_fresh, (run.path / RESULT).stat().st_mtime_ns

    versions: dict[object, list[StoredRun]] = {}
    for run in runs:
        cell = (
            (
                run.path.parent,
                identity(run.config.of_result if not (own := run.result.selection) else own.candidates),
            )
            if run.is_cell
            else run.path
        )
        versions.setdefault(cell, []).append(run)
    kept = [max(group, key=merit) for group in versions.values()]
    if outdated := [run.path.name for run in runs if run not in kept]:
        say(f"Left out, as made from other versions of their files or code: {', '.join(outdated)}")
    return kept
