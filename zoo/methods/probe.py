"""The probe: a head on a frozen encoder's standardised features."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.encoding.data import ORIGINAL, Data
from zoo.encoding.features import FrozenFeatures
from zoo.encoding.statistics import InputStatistics, fits_statistics, input_statistics
from zoo.errors import ZooError
from zoo.files.console import progress
from zoo.head import Head, TrainingSet
from zoo.methods.method import Job, Model, numbered, posteriors_of, prefixed, under
from zoo.motion.walk import Walk

MOST_VALUES_TOGETHER = 2**28  # 1 GiB of training rows; folds beyond that wait their turn

Walks = tuple[Walk, ...]


@dataclass(frozen=True)
class ProbeModel:
    frozen: FrozenFeatures
    mean: Tensor
    std: Tensor
    head: Head

    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        return (np.concatenate(self.frozen.of(walks)) - self.mean.numpy()) / self.std.numpy()

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        return posteriors_of(self.head, features)

    def notes(self, test: Sequence[Walk]) -> dict[str, Any]:
        return {}

    def state(self) -> dict[str, Tensor]:
        scaling = {} if self.head.scaling else {"mean": self.mean, "std": self.std}
        statistics = self.frozen.statistics.state() if self.frozen.statistics else {}
        return scaling | statistics | prefixed("head", self.head.state_dict())

    @property
    def n_parameters(self) -> int:
        return self.frozen.encoder.n_parameters + sum(each.numel() for each in self.head.parameters())


class Probe:
    """Implements `Method`."""

    def __init__(self, frozen: FrozenFeatures, new_head: Callable[[], Head], data: Data) -> None:
        self.frozen = frozen
        self.new_head = new_head
        self.data = data
        self.encoders = [frozen.encoder]
        self.precision = frozen.precision
        self.views = ORIGINAL if new_head().scaling else data.views  # a trained head needs no augmentation

    @property
    def encoded_clips(self) -> int:
        return sum(self.frozen.encoded)

    def fit(self, jobs: Sequence[Job]) -> list[Model]:
        sources = self.encode_training(list(dict.fromkeys(job.train for job in jobs)))
        models: list[Model] = []
        with progress("Fitting heads", len(jobs)) as advance, torch.random.fork_rng(devices=[]):
            for group in self._groups(jobs, sources):
                heads = [model.head for model, _ in group]
                type(heads[0]).fit_together(heads, [training for _, training in group], advance)
                models += [model for model, _ in group]
        return models

    def restore(self, state: Mapping[str, Tensor]) -> Model:
        frozen = self.frozen.standardised(InputStatistics.from_state(state))
        mean, std = self.new_head().scaling or (state["mean"], state["std"])
        model = self._untrained(frozen, mean, std, seed=0)
        model.head.restore(under("head", state))
        return model

    def encode_training(
        self, folds: Sequence[Walks], is_wanted: Callable[[Walk], bool] = lambda _: True
    ) -> dict[Walks, FrozenFeatures]:
        """Each fold's features: one pass for all of them, unless each has its own input statistics."""
        encoder, sources = self.frozen.encoder, dict[Walks, FrozenFeatures]()
        for sharing in [[fold] for fold in folds] if fits_statistics(encoder) else [list(folds)]:
            frozen = self.frozen.standardised(input_statistics(encoder, self.data, sharing[0]))
            frozen.prepare([walk for fold in sharing for walk in fold if is_wanted(walk)], self.views)
            sources |= dict.fromkeys(sharing, frozen)
        return sources

    def _groups(
        self, jobs: Sequence[Job], sources: Mapping[Walks, FrozenFeatures]
    ) -> Iterator[list[tuple[ProbeModel, TrainingSet]]]:
        """Untrained models and their rows, in order, as many at a time as memory allows."""
        group: list[tuple[ProbeModel, TrainingSet]] = []
        values, walks = 0, None
        for job in jobs:
            if job.train != walks:  # the seeds of a fold follow one another, and share its rows
                if values > MOST_VALUES_TOGETHER:
                    yield group
                    group, values = [], 0
                walks, frozen = job.train, sources[job.train]
                training, mean, std = self._rows(walks, frozen)
                values += training.features.numel()
            group.append((self._untrained(frozen, mean, std, job.seed), replace(training, seed=job.seed)))
        yield group

    def _rows(self, walks: Walks, frozen: FrozenFeatures) -> tuple[TrainingSet, Tensor, Tensor]:
        """One z-scored row for each view of each walk, with the mean and deviation (D,) that were used."""
        views = frozen.of(walks, self.views)
        rows = np.concatenate(views)
        mean, std = self.new_head().scaling or (
            torch.from_numpy(rows.mean(0, dtype=np.float64)).float(),
            torch.from_numpy(rows.std(0, dtype=np.float64) + 1e-6).float(),
        )
        if len(mean) != rows.shape[1]:
            raise ZooError(
                f"the head takes {len(mean)} features, but {frozen.encoder.name} gives {rows.shape[1]}"
            )
        labels, people, cohorts = (
            torch.from_numpy(np.repeat(column, [len(each) for each in views]))
            for column in (
                self.data.classes.indices(walks),
                numbered(walk.person for walk in walks),
                numbered(walk.cohort for walk in walks),
            )
        )
        return TrainingSet(torch.from_numpy(rows).sub_(mean).div_(std), labels, people, cohorts, 0), mean, std

    def _untrained(self, frozen: FrozenFeatures, mean: Tensor, std: Tensor, seed: int) -> ProbeModel:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            head = self.new_head()
            head.build(len(mean), len(self.data.classes))
        return ProbeModel(frozen, mean, std, head)
