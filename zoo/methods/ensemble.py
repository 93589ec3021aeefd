"""An ensemble: several methods, or one under several seeds, whose probabilities are averaged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from zoo.files.tensors import prefixed, under
from zoo.methods.method import Job, Method, Model, Restorer
from zoo.motion.walk import Walk

SEED_STRIDE = 100_003  # so that no member of one seed's ensemble is also in another's


@dataclass(frozen=True)
class EnsembleModel:
    """Its features are its members', side by side, and `widths` says where to part them again."""

    members: Sequence[Model]
    widths: Sequence[int]

    @classmethod
    def restored(cls, members: Sequence[Restorer], state: Mapping[str, Tensor]) -> Self:
        models = [member.restore(under(f"members.{index}", state)) for index, member in enumerate(members)]
        return cls(models, state["widths"].tolist())

    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        return np.concatenate([member.features(walks) for member in self.members], axis=1)

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        parts = np.split(features, np.cumsum(self.widths)[:-1], axis=1)
        return np.mean([member.posteriors(part) for member, part in zip(self.members, parts, strict=True)], 0)

    def notes(self, test: Sequence[Walk]) -> dict[str, Any]:
        notes = [member.notes(test) for member in self.members]
        return {"members": notes} if any(notes) else {}

    def state(self) -> dict[str, Tensor]:
        state = {"widths": torch.tensor(self.widths)}
        for position, member in enumerate(self.members):
            state |= prefixed(f"members.{position}", member.state())
        return state

    @property
    def n_parameters(self) -> int:
        return sum(member.n_parameters for member in self.members)


class Ensemble:
    """Implements `Method`. Each of `methods` is fitted `seeds` times."""

    def __init__(self, methods: Sequence[Method], seeds: int) -> None:
        self.methods = methods
        self.seeds = seeds
        self.encoders = [encoder for method in methods for encoder in method.encoders]
        self.precision = "+".join(dict.fromkeys(method.precision for method in methods))

    @property
    def encoded_clips(self) -> int:
        return sum(method.encoded_clips for method in self.methods)

    def fit(self, jobs: Sequence[Job]) -> list[Model]:
        members: list[list[Model]] = [[] for _ in jobs]
        for position, method in enumerate(self.methods):
            offsets = SEED_STRIDE * (position * self.seeds + np.arange(self.seeds))
            models = method.fit([replace(job, seed=job.seed + int(step)) for job in jobs for step in offsets])
            for index, model in enumerate(models):
                members[index // self.seeds].append(model)
        return [
            EnsembleModel(models, [model.features(job.train[:1]).shape[1] for model in models])
            for job, models in zip(jobs, members, strict=True)
        ]
