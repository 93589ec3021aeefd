"""zoo compare [key=a,b,c ...] out=FOLDER

Cross-validate every combination on the same folds, then write the leaderboard and report.html.
The keys are those of `zoo fit`. A comma makes a grid, and so does repeating a key, as a path must.
Finished cells are skipped, so the same command resumes. If a cell fails the rest go on, and the status is 1.

  weights.ENCODER=FILE        one encoder's weights
  experiment=mocha_ladder     the winning system step by step, with each step's gain
  logger=wandb launcher=slurm

Example:
  zoo compare encoder=motionagformer_s,mixste,bigru_text,gait_parameters seeds=5 out=runs/study
"""

from pathlib import Path

from zoo.errors import ZooError
from zoo.files.console import messages, results, say
from zoo.runs.folder import is_finished
from zoo.studies.grid import cells_of

DEFAULT_STUDY = "runs/study"


def run(arguments: list[str]) -> int:
    cells = cells_of(arguments)
    study = Path(cells[0].config["out"] or DEFAULT_STUDY).absolute()
    if study.is_file() or is_finished(study):
        raise ZooError(f"out={study} is a {'file' if study.is_file() else 'run'}; give the study a folder")
    from zoo.report.ladder import write_ladders
    from zoo.report.write import write_report
    from zoo.runs.run import Run
    from zoo.runs.workbench import Workbench
    from zoo.studies.plan import make_plan, pending, print_plan
    from zoo.studies.slurm import launch
    from zoo.studies.study import run_here

    bench = Workbench()
    plan = make_plan(cells, study, bench)
    if len(refusals := {step.refusal for step in plan}) == 1 and None not in refusals:
        raise ZooError(str(plan[0].refusal))
    print_plan(plan, study, messages)
    if cells[0].config["launcher"]["name"] == "slurm":
        causes = launch([step.cell.config for step in pending(plan)], study, is_study=True)
    else:
        causes = run_here(pending(plan), bench)
    failures = {
        step.cell.label: cause
        for step in plan
        if (cause := step.refusal or causes.get(step.cell.config["out"]))
    }
    done = [cell for cell in cells if cell.label not in failures and is_finished(Path(cell.config["out"]))]
    if done:
        runs = {folder: Run(Path(folder)) for folder in (cell.config["out"] for cell in done)}
        write_report(list(runs.values()), study, results)
        write_ladders([(cell, runs[cell.config["out"]]) for cell in done if cell.rung], study, results)
    if failures:
        say(f"\n{len(failures)} of {len(plan)} cells failed:", style="red")
    for label, cause in failures.items():
        say(f"  {label}: {cause}")
    return 1 if failures else 0
