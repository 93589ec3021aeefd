"""The one evaluator: every method is fitted and tested the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zoo.evaluation.protocols import Fold
from zoo.motion.classes import Classes
from zoo.motion.walk import Recordings, Walk
from zoo.training.method import Job, Method, Model


@dataclass(frozen=True)
class Trial:
    """One fold and seed, and the model that was fitted for it."""

    fold: Fold
    seed: int
    model: Model


def everything(recordings: Recordings) -> Fold:
    """The fold of the saved model: it trains on every walk and tests none."""
    walks = sorted(recordings.walks, key=lambda walk: walk.key)
    labelled = [walk for walk in walks if walk.label is not None]
    return Fold("everything", labelled, [], [walk for walk in walks if walk.label is None])


def fit_trials(method: Method, wanted: Sequence[tuple[Fold, int]]) -> list[Trial]:
    """A trial for each fold and seed. Folds with the same training walks, as in `cross`, share a model."""
    jobs = [Job(tuple(fold.train), tuple(fold.unlabelled), seed) for fold, seed in wanted]
    distinct = list(dict.fromkeys(jobs))
    models = dict(zip(distinct, method.fit(distinct), strict=True))
    return [Trial(fold, seed, models[job]) for (fold, seed), job in zip(wanted, jobs, strict=True)]


def tested(trials: Sequence[Trial], classes: Classes) -> pd.DataFrame:
    """The rows of `predictions.csv`. No model is shown a test walk's label."""
    tables = []
    for trial in trials:
        blind = [walk.unlabelled() for walk in trial.fold.test]
        posteriors = trial.model.posteriors(trial.model.features(blind))
        table = prediction_table(trial.fold.test, posteriors, classes)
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
    return table
