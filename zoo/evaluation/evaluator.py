"""The one evaluator: every method is fitted and tested the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zoo.config.sections import Decide
from zoo.evaluation.tally import HOME
from zoo.methods.grader import Grader
from zoo.methods.method import Job, Method, Model
from zoo.motion.classes import Classes
from zoo.motion.walk import Fold, Walk


@dataclass(frozen=True)
class Trial:
    """One fold and seed, and the model that was fitted for it."""

    fold: Fold
    seed: int
    model: Model


def fit_trials(method: Method, wanted: Sequence[tuple[Fold, int]]) -> list[Trial]:
    """A trial for each fold and seed. Folds with the same training walks, as in `cross`, share a model."""
    jobs = [Job(tuple(fold.train), tuple(fold.unlabelled), seed) for fold, seed in wanted]
    distinct = list(dict.fromkeys(jobs))
    models = dict(zip(distinct, method.fit(distinct), strict=True))
    return [Trial(fold, seed, models[job]) for (fold, seed), job in zip(wanted, jobs, strict=True)]


def tested(trials: Sequence[Trial], decide: Decide, classes: Classes) -> pd.DataFrame:
    """The rows of `predictions.csv`. No model is shown a test walk's label."""
    tables = []
    for trial in trials:
        grader = Grader.fitted(trial.model, decide, trial.fold.train, classes)
        table = prediction_table(trial.fold.test, grader.posteriors(trial.fold.test), classes)
        table.insert(3, "seed", trial.seed)
        table.insert(4, "fold", trial.fold.name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def prediction_table(walks: Sequence[Walk], posteriors: np.ndarray, classes: Classes) -> pd.DataFrame:
    """Cohort, subject, walk, label, prediction and `p_<class>`, from `posteriors` (N, C)."""
    table = pd.DataFrame([walk.key for walk in walks], columns=["cohort", "subject", "walk"])
    table["label"] = [walk.label for walk in walks]
    table["prediction"] = [classes.names[index] for index in posteriors.argmax(1)]
    table[[f"p_{name}" for name in classes.names]] = posteriors
    if any(walk.home for walk in walks):
        table[HOME] = [walk.home for walk in walks]
    return table
