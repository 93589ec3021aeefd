"""zoo compare [key=a,b,c ...] out=FOLDER

Cross-validate every combination on the same folds, then write the leaderboard and report.html.
The keys are those of `zoo fit`. A comma makes a grid, and so does repeating a key, as a path must.
Finished cells are skipped, so the same command resumes. If a cell fails the rest go on, and the status is 1.
The report covers the folder's earlier cells too.

  weights.ENCODER=FILE        one encoder's weights
  experiment=mocha_ladder     the winning system step by step, with each step's gain
  logger=wandb launcher=slurm

Example:
  zoo compare encoder=motionagformer_s,mixste,bigru_text,gait_parameters seeds=5 out=runs/study
"""

from pathlib import Path

from zoo.errors import ZooError
from zoo.files.console import say
from zoo.runs.folder import is_finished
from zoo.studies.grid import cells_of

DEFAULT_STUDY = "runs/study"


def run(arguments: list[str]) -> int:
    cells = cells_of(arguments)
    study = Path(cells[0].config.out or DEFAULT_STUDY).absolute()
    if study.is_file() or is_finished(study):
        raise ZooError(f"out={study} is a {'file' if study.is_file() else 'run'}; give the study a folder")
    from zoo.studies.study import run_study

    failures = run_study(cells, study)
    if failures:
        say(f"\n{len(failures)} of {len(cells)} cells failed:", style="red")
    for label, cause in failures.items():
        say(f"  {label}: {cause}")
    return 1 if failures else 0
