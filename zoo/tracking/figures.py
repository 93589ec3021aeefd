"""What W&B is told of one seed of a run. The names are the same for every method."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.config.grammar import Settings, flatten
from zoo.evaluation.metrics import METRICS
from zoo.evaluation.summary import summarise
from zoo.runs.result import scoring_of, training_notes
from zoo.runs.run import Run

_LOCAL = ("out", "overwrite", "logger", "launcher", "plugins", "members")


def flat_config(run: Run, seed: int) -> Settings:
    """W&B reads a dot in a key as nesting, so `head.lr` becomes `head/lr`."""
    settings = flatten({key: value for key, value in run.config.items() if key not in _LOCAL})
    facts = {key: run.result[key] for key in ("protocol", "scope", "marks", "data_digest", "folds_digest")}
    return {key.replace(".", "/"): value for key, value in settings.items()} | facts | {"seed": seed}


def scores_of(run: Run, seed: int) -> dict[str, Any]:
    rows = run.predictions[run.predictions["seed"] == seed]
    return summarise(rows, *scoring_of(run.result))


def summary(run: Run, scores: Mapping[str, Any]) -> dict[str, Any]:
    result = run.result
    return {
        **{name: scores[name] for name in METRICS},
        **{cohort_metric(name): own["macro_f1"] for name, own in scores["cohorts"].items()},
        "worst_cohort_f1_present": scores["cohorts"][scores["worst_cohort"]]["f1_present"],
        "guessing_macro_f1": scores["guessing"]["macro_f1"],
        "gait_speed_macro_f1": result["gait_speed"]["macro_f1"],
        "cohort_predictability": (result["cohort_predictability"] or {}).get("accuracy"),
        **{key: result[key] for key in ("n_parameters", "seconds")},
    }


def cohort_metric(cohort: str) -> str:
    return f"macro_f1_in/{cohort.replace('.', '_')}"


def tables(run: Run, scores: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    columns, classes = ("n_walks", "n_people", *METRICS), run.result["classes"]
    cohorts = [
        {"cohort": name, **{key: own[key] for key in columns}} for name, own in scores["cohorts"].items()
    ]
    confusion = [
        {"Actual": true, "Predicted": given, "nPredictions": walks}  # as W&B's chart names them
        for true, row in zip(classes, scores["confusion"], strict=True)
        for given, walks in zip(classes, row, strict=True)
    ]
    return {"cohorts": pd.DataFrame(cohorts), "confusion": pd.DataFrame(confusion)}


def curves(run: Run, seed: int) -> Iterator[dict[str, float]]:
    """For each epoch, the mean of every training loss over folds and ensemble members."""
    losses: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for notes in training_notes(run.result, seed):
        for name, curve in notes.get("curves", {}).items():
            for epoch, loss in enumerate(curve, 1):
                losses[epoch][f"train/{name}"].append(loss)
    for epoch, named in sorted(losses.items()):
        yield {"epoch": epoch, **{name: float(np.mean(values)) for name, values in named.items()}}
