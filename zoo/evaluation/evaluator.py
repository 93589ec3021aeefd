"""The one evaluator: every method is fitted and tested the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.decision.chain import Grader
from zoo.errors import ZooError, warn
from zoo.evaluation.protocols import Fold
from zoo.methods.method import Job, Method, Model
from zoo.motion.classes import Classes
from zoo.motion.walk import Recordings, Walk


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


def without_short_training(fold: Fold, least_frames: int) -> Fold:
    """Frames are counted as the winner did: after keeping every s-th, for about 30 a second."""
    kept = []
    for walk in fold.train:
        if len(range(0, walk.n_frames, max(1, round(walk.fps / 30)))) >= least_frames:
            kept.append(walk)
        else:
            warn(f"{'/'.join(walk.key)} has under {least_frames} frames, so it is tested but not trained on")
    if not kept:
        raise ZooError(f"data.min_train_frames={least_frames} leaves fold {fold.name} no walk to train on")
    return replace(fold, train=kept)


def fit_trials(method: Method, wanted: Sequence[tuple[Fold, int]]) -> list[Trial]:
    """A trial for each fold and seed. Folds with the same training walks, as in `cross`, share a model."""
    jobs = [Job(tuple(fold.train), tuple(fold.unlabelled), seed) for fold, seed in wanted]
    distinct = list(dict.fromkeys(jobs))
    models = dict(zip(distinct, method.fit(distinct), strict=True))
    return [Trial(fold, seed, models[job]) for (fold, seed), job in zip(wanted, jobs, strict=True)]


def tested(trials: Sequence[Trial], decide: Mapping[str, Any], classes: Classes) -> pd.DataFrame:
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
    return table
