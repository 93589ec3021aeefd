"""zoo compare [key=a,b,c ...] out=FOLDER

Cross-validate every combination on the same folds, then write the leaderboard and report.html.
The keys are those of `zoo fit`. A comma makes a grid, and so does repeating a key, as a path must.
Finished cells are skipped, so the same command resumes. If a cell fails the rest go on, and the status is 1.
The report covers the folder's earlier cells too.

  weights.ENCODER=FILE        one encoder's weights
  experiment=mocha_ladder     the winning system step by step, with each step's gain
  experiment=mocha_rejected   what the winner rejected, row by row; also mocha_third_ablation
  select=true                 also choose the best cell inside each training fold, and score that choice
  protocol.local=0,1,2,3      rate so many people of each grade at the left-out cohort
  protocol.people=10,20,40    a learning curve
  logger=wandb launcher=slurm

Example:
  zoo compare encoder=motionagformer_s,mixste,bigru_text,gait_parameters seeds=5 out=runs/study
"""

from zoo.files.console import say
from zoo.studies.grid import cells_of


def run(arguments: list[str]) -> int:
    cells = cells_of(arguments)
    from zoo.studies.study import run_study

    failures = run_study(cells).failures
    if failures:
        say(f"\n{len(failures)} of {len(cells)} cells failed:", style="red")
    for label, cause in failures.items():
        say(f"  {label}: {cause}")
    return 1 if failures else 0
