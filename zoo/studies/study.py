"""A grid, from its plan to its report."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from zoo.errors import ZooError, warn
from zoo.files.console import messages, results
from zoo.report.ladder import Rung, write_ladders
from zoo.report.write import spare_users_files, write_report
from zoo.runs.collection import current, runs_among
from zoo.runs.folder import is_finished
from zoo.runs.stored import StoredRun
from zoo.runs.workbench import Workbench
from zoo.studies.cells import run_here
from zoo.studies.grid import Cell
from zoo.studies.plan import Step, make_plan, pending, print_plan
from zoo.studies.slurm import launch


def run_study(cells: Sequence[Cell], study: Path) -> dict[str, str]:
    """Gives the cause of each failure, by its cell's label."""
    spare_users_files(study, with_ladder=any(cell.rung for cell in cells))
    bench, launcher = Workbench(), cells[0].config.launcher
    plan = make_plan(cells, study, bench)
    if len(refusals := {step.refusal for step in plan}) == 1 and None not in refusals:
        raise ZooError(str(plan[0].refusal))
    print_plan(plan, study, messages)
    groups = pending(plan)
    if launcher.name == "slurm":
        configs = [[step.cell.config for step in group] for group in groups]
        causes = launch(configs, launcher, study, is_study=True)
    else:
        causes = run_here([step for group in groups for step in group], bench)
    failures = {
        step.cell.label: cause for step in plan if (cause := step.refusal or causes.get(str(step.folder)))
    }
    if done := [step for step in plan if step.cell.label not in failures and is_finished(step.folder)]:
        with FileLock(study / ".report.lock"):  # whoever writes last has seen every cell
            _report(done, study)
    return failures


def _report(done: Sequence[Step], study: Path) -> None:
    """Of these cells, and of those that other commands have finished in the folder."""
    own = {step.folder: StoredRun(step.folder) for step in done}
    others = [path for path in sorted(study.iterdir()) if path not in own and is_finished(path)]
    earlier, faults = runs_among(others)
    for fault in faults:
        warn(f"{fault}; that run is left out")
    write_report(current([*own.values(), *earlier], preferred=own), study, results)
    rungs = [
        Rung(step.cell.label.removesuffix(rung).strip(), rung, own[step.folder])
        for step in done
        if (rung := step.cell.rung)
    ]
    write_ladders(rungs, study, results)
