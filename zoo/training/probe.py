"""The probe: a head on a frozen encoder's standardised features."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from zoo.console import progress
from zoo.data import Data
from zoo.head import Head, TrainingSet
from zoo.motion.walk import Walk
from zoo.training.frozen import FrozenFeatures
from zoo.training.method import Job, Model, numbered, prefixed, under

MOST_VALUES_TOGETHER = 2**28  # 1 GiB of training rows; folds beyond that wait their turn


@dataclass(frozen=True)
class ProbeModel:
    frozen: FrozenFeatures
    mean: Tensor
    std: Tensor
    head: Head

    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        return (np.concatenate(self.frozen.of(walks)) - self.mean.numpy()) / self.std.numpy()

    @torch.no_grad()
    def posteriors(self, features: np.ndarray) -> np.ndarray:
        return self.head.eval()(torch.tensor(features, dtype=torch.float32)).double().softmax(1).numpy()

    def state(self) -> dict[str, Tensor]:
        return {"mean": self.mean, "std": self.std, **prefixed("head", self.head.state_dict())}


class Probe:
    """Implements `Method`."""

    def __init__(self, frozen: FrozenFeatures, new_head: Callable[[], Head], data: Data) -> None:
        self.frozen = frozen
        self.new_head = new_head
        self.data = data
        self.encoders = [frozen.encoder]

    @property
    def encoded_clips(self) -> int:
        return self.frozen.encoded_clips

    def fit(self, jobs: Sequence[Job]) -> list[Model]:
        self.frozen.prepare([walk for job in jobs for walk in job.train], self.data.views)
        models: list[Model] = []
        with progress("Fitting heads", len(jobs)) as advance, torch.random.fork_rng(devices=[]):
            for group in self._groups(jobs):
                heads = [model.head for model, _ in group]
                type(heads[0]).fit_together(heads, [training for _, training in group], advance)
                models += [model for model, _ in group]
        return models

    def restore(self, state: Mapping[str, Tensor]) -> Model:
        model = self._untrained(state["mean"], state["std"], seed=0)
        model.head.restore(under("head", state))
        return model

    def _groups(self, jobs: Sequence[Job]) -> Iterator[list[tuple[ProbeModel, TrainingSet]]]:
        """Untrained models and their rows, in order, as many at a time as memory allows."""
        group: list[tuple[ProbeModel, TrainingSet]] = []
        values, walks = 0, None
        for job in jobs:
            if job.train != walks:  # the seeds of a fold follow one another, and share its rows
                if values > MOST_VALUES_TOGETHER:
                    yield group
                    group, values = [], 0
                walks = job.train
                training, mean, std = self._rows(walks)
                values += training.features.numel()
            group.append((self._untrained(mean, std, job.seed), replace(training, seed=job.seed)))
        yield group

    def _rows(self, walks: Sequence[Walk]) -> tuple[TrainingSet, Tensor, Tensor]:
        """One z-scored row for each view of each walk, with the mean and deviation (D,) that were used."""
        views = self.frozen.of(walks, self.data.views)
        rows = np.concatenate(views)
        mean = rows.mean(0, dtype=np.float64).astype(np.float32)
        std = (rows.std(0, dtype=np.float64) + 1e-6).astype(np.float32)
        labels, people, cohorts = (
            torch.from_numpy(np.repeat(column, [len(each) for each in views]))
            for column in (
                self.data.classes.indices(walks),
                numbered(walk.person for walk in walks),
                numbered(walk.cohort for walk in walks),
            )
        )
        training = TrainingSet(torch.from_numpy((rows - mean) / std), labels, people, cohorts, seed=0)
        return training, torch.from_numpy(mean), torch.from_numpy(std)

    def _untrained(self, mean: Tensor, std: Tensor, seed: int) -> ProbeModel:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            head = self.new_head()
            head.build(len(mean), len(self.data.classes))
        return ProbeModel(self.frozen, mean, std, head)
