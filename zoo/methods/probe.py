"""The probe: a head on a frozen encoder's standardised features."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.config.sections import Part
from zoo.encoding.data import ORIGINAL
from zoo.encoding.features import Features
from zoo.encoding.loading import LoadedEncoder
from zoo.encoding.parts import create_head
from zoo.encoding.statistics import INPUT, fits_statistics, input_statistics
from zoo.encoding.zscore import ZScore
from zoo.errors import ZooError
from zoo.files.console import progress
from zoo.files.tensors import prefixed, under
from zoo.head import Head, TrainingSet
from zoo.methods.method import Job, Model, posteriors_of
from zoo.motion.people import numbered
from zoo.motion.walk import Walk

MOST_VALUES_TOGETHER = 2**28  # 1 GiB of training rows; folds beyond that wait their turn
Walks = tuple[Walk, ...]


@dataclass(frozen=True)
class ProbeModel:
    frozen: Features
    scaling: ZScore
    head: Head

    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        return self.scaling.scores(self.frozen.of(walks))

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        return posteriors_of(self.head, features)

    def notes(self, test: Sequence[Walk]) -> dict[str, Any]:
        return {}

    def state(self) -> dict[str, Tensor]:
        scaling = {} if self.head.scaling else self.scaling.state()
        statistics = self.frozen.feed.statistics
        return (
            scaling
            | (statistics.state(INPUT) if statistics else {})
            | prefixed("head", self.head.state_dict())
        )

    @property
    def n_parameters(self) -> int:
        return sum(each.numel() for part in (self.frozen.module, self.head) for each in part.parameters())


class Probe:
    """Implements `Method` and `Restorer`."""

    def __init__(self, encoder: LoadedEncoder, frozen: Features, head: Part) -> None:
        self.encoder, self.frozen, self.head, self.data = encoder, frozen, head, frozen.data
        self.encoders, self.precision = [encoder], frozen.precision
        published = create_head(head).scaling
        self._own_scaling = ZScore(*published).ignoring_constants() if published else None
        self.views = ORIGINAL if published else self.data.views  # a trained head needs no augmentation

    @property
    def encoded_clips(self) -> int:
        return self.frozen.tally["clips"]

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
        scaling = (
            self._own_scaling
            or ZScore(state["mean"], state["std"], state.get("precision")).ignoring_constants()
        )
        model = self._untrained(self.frozen.standardised(ZScore.from_state(state, INPUT)), scaling, seed=0)
        model.head.restore(under("head", state))
        return model

    def encode_training(
        self, folds: Sequence[Walks], is_wanted: Callable[[Walk], bool] = lambda _: True
    ) -> dict[Walks, Features]:
        """Each fold's features: one pass for all of them, unless each has its own input statistics."""
        sources = dict[Walks, Features]()
        for sharing in [[fold] for fold in folds] if fits_statistics(self.encoder) else [list(folds)]:
            frozen = self.frozen.standardised(input_statistics(self.encoder, self.data, sharing[0]))
            frozen.prepare([walk for fold in sharing for walk in fold if is_wanted(walk)], self.views)
            sources |= dict.fromkeys(sharing, frozen)
        return sources

    def _groups(
        self, jobs: Sequence[Job], sources: Mapping[Walks, Features]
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
                training, scaling = self._rows(walks, frozen)
                values += training.features.numel()
            group.append((self._untrained(frozen, scaling, job.seed), replace(training, seed=job.seed)))
        yield group

    def _rows(self, walks: Walks, frozen: Features) -> tuple[TrainingSet, ZScore]:
        """One z-scored row for each view of each walk."""
        views = frozen.of_views(walks, self.views)
        rows = np.concatenate(views)
        scaling = self._own_scaling or ZScore.of_features(rows)
        if len(scaling.mean) != rows.shape[1]:
            raise ZooError(
                f"the head takes {len(scaling.mean)} features, but {frozen.name} gives {rows.shape[1]}"
            )
        if frozen.module.has_gaps and not self._own_scaling:
            scaling = scaling.filling_gaps(rows)
        labels, people, cohorts = (
            torch.from_numpy(np.repeat(column, [len(each) for each in views]))
            for column in (
                self.data.classes.indices(walks),
                numbered(walk.person for walk in walks),
                numbered(walk.cohort for walk in walks),
            )
        )
        return TrainingSet(scaling(torch.from_numpy(rows)), labels, people, cohorts, 0), scaling

    def _untrained(self, frozen: Features, scaling: ZScore, seed: int) -> ProbeModel:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            head = create_head(self.head)
            head.build(len(scaling.mean), len(self.data.classes))
        return ProbeModel(frozen, scaling, head)
