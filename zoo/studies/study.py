"""Running a plan's cells, going on past any that fail."""

import traceback
from collections.abc import Sequence

from zoo.config.compose import Config
from zoo.errors import ZooError, is_disk_full
from zoo.files.console import say
from zoo.runs.execute import execute
from zoo.runs.workbench import Workbench
from zoo.studies.plan import Step


def run_here(steps: Sequence[Step], bench: Workbench) -> dict[str, str]:
    """The cause of each failure, by its cell's `out`."""
    failures = {}
    for number, step in enumerate(steps, 1):
        say(f"\n[{number}/{len(steps)}] {step.cell.label}", style="bold")
        if cause := run_cell(step.cell.config, bench):
            say(f"failed: {cause}", style="red")
            failures[step.cell.config["out"]] = cause
    return failures


def run_cell(config: Config, bench: Workbench | None) -> str | None:
    """Why it failed, if it did. A full disk would fail every cell, so it ends the study."""
    try:
        execute(config, bench)
    except ZooError as error:
        return str(error)
    except Exception as error:
        if is_disk_full(error):
            raise
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
    return None
