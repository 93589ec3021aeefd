"""zoo predict RUN INPUT ... [out=FILE] [key=value ...]

Grade walks with a run's model. INPUT is a recording, a folder of them, a manifest, or CARE-PD files.
The CSV goes to standard output or to `out`, which `overwrite=true` replaces. Labels in INPUT are scored.

  by=walk|visit|subject     what a row stands for
  coverage=0.9              how often the set in `grades` should hold the true grade
  why=true                  add what moved each grade
  report=FILE.html          a printable page for each patient
  decide=STAGE+STAGE        in place of the model's own stages
  data.COLUMN=              what a file does not say, as in data.fps=30

`weights` (or `weights.ENCODER`) and `body` say where those files are, if they have moved since the fit.
A local plugin file is imported only if `plugins` names it.
"""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from zoo import api
from zoo.config.grammar import gather, options_of, paths_among
from zoo.config.sections import Columns
from zoo.errors import ZooError, printable, recorded_warnings, require, warn
from zoo.files.console import messages, say
from zoo.files.storage import spare_users_file

if TYPE_CHECKING:
    import pandas as pd

    from zoo.runs.result import Result


def run(arguments: list[str]) -> None:
    if len(arguments) < 2:
        raise ZooError("zoo predict needs a run and an input, as in: zoo predict runs/mine walks.csv")
    inputs, settings = paths_among(arguments[2:])
    inputs, named = [arguments[1], *inputs], ", ".join([arguments[1], *inputs])
    by_encoder = {key: None for key in gather(settings) if key.startswith("weights.")}
    keys = {f"data.{column}": None for column in Columns.model_fields}
    decide = {key: value for key, value in gather(settings).items() if key.partition(".")[0] == "decide"}
    options = options_of(
        settings,
        by="walk",
        coverage=0.9,
        why=False,
        report=None,
        **dict.fromkeys(["decide", *decide]),
        out=None,
        overwrite=False,
        weights=None,
        body=None,
        plugins=[],
        **by_encoder,
        **keys,
    )
    columns = {key.removeprefix("data."): options.pop(key) for key in keys}
    if by_encoder:
        options["weights"] = {key.removeprefix("weights."): options.pop(key) for key in by_encoder}
    out, overwrite, by, coverage, why, report = map(
        options.pop, ("out", "overwrite", "by", "coverage", "why", "report")
    )
    require("by", by, ("walk", "visit", "subject"))
    options = {key: options[key] for key in ("weights", "body", "plugins")}
    target = None if out is None else Path(out).expanduser()
    if target is not None and target.exists() and not overwrite:
        raise ZooError(f"{target} exists; choose another out=, or add overwrite=true")
    from zoo.files.tables import write_csv
    from zoo.runs.stored import StoredRun

    if report is not None:
        from zoo.report import patient_page

        spare_users_file(report := Path(report).expanduser(), patient_page.SIGNATURE)
    finished = api.load(arguments[0], **options)
    with recorded_warnings() as warnings:
        grading = finished._grading(inputs, coverage, decide, columns)
        table = grading.table(by, why)
    if table["prediction"].isna().all():
        raise ZooError(f"{named}: no walk can be used")
    result = StoredRun(finished.path).result
    if target is None:
        write_csv(table, text := io.StringIO(), ranges=["grades"])
        # A program that reads the pipe needs the names as they are.
        sys.stdout.write(
            printable(text.getvalue().replace("\r\n", "\n")) if sys.stdout.isatty() else text.getvalue()
        )
    else:
        write_csv(table, target, ranges=["grades"])
        say(f"Wrote {len(table)} {by}s to {target}")
    if report is not None:
        patient_page.write_patient_pages(grading, result, warnings, report)
        say(f"Wrote a page for each patient to {report}")
    rows = table.assign(walk=table.index) if by != "walk" else table
    _score(rows.dropna(subset=["label", "prediction"]), result, warnings, named)


def _score(labelled: "pd.DataFrame", result: "Result", warnings: list[str], source: str) -> None:
    from zoo.evaluation.summary import summarise
    from zoo.motion.classes import Classes
    from zoo.report.scores import print_care, print_scores

    names, marks = result.classes, result.marks
    strangers = sorted(set(labelled["label"]) - set(names))
    if strangers:
        warn(f"not scored: the label '{strangers[0]}' is not one of the model's classes, {', '.join(names)}")
    if not strangers and len(labelled):
        say(f"\nScores on {source}", style="bold")
        print_care(marks, warnings, messages)
        print_scores(summarise(labelled.assign(seed=0, fold=""), Classes(names)), messages)
    elif marks:
        say(f"This model was fitted with: {', '.join(marks)}.", style="yellow")
