"""Running a plan's cells, going on past any that fail."""

import traceback
from collections.abc import Sequence

from zoo.config import Config
from zoo.console import say
from zoo.errors import ZooError, is_disk_full
from zoo.runs.execute import execute
from zoo.runs.plan import Step
from zoo.runs.workbench import Workbench


def run_plan(plan: Sequence[Step], bench: Workbench) -> dict[str, str]:
    """The cause of each failure, by its cell's label."""
    failures = {step.cell.label: step.refusal for step in plan if step.refusal}
    pending = {step.folder: step for step in reversed(plan) if not step.refusal and not step.is_done}
    for number, step in enumerate(reversed(pending.values()), 1):
        say(f"\n[{number}/{len(pending)}] {step.cell.label}", style="bold")
        if cause := run_cell(step.cell.config, bench):
            say(f"failed: {cause}", style="red")
            failures[step.cell.label] = cause
    return failures


def run_cell(config: Config, bench: Workbench) -> str | None:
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
