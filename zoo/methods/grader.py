"""A model followed by its decision stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from zoo.config.sections import Decide
from zoo.decision.chain import create_stages
from zoo.errors import ZooError
from zoo.files.tensors import under
from zoo.methods.method import Model
from zoo.motion.classes import Classes
from zoo.motion.people import numbered
from zoo.motion.walk import Walk
from zoo.stage import Evidence, Stage


def evidence(model: Model, walks: Sequence[Walk]) -> Evidence:
    return Evidence(
        model.features([walk.unlabelled() for walk in walks]).astype(np.float64),
        numbered(walk.person for walk in walks),
        numbered((walk.person, walk.visit) for walk in walks),
        numbered(walk.cohort for walk in walks),
    )


@dataclass(frozen=True)
class Grader:
    """From walks to final probabilities, the same in evaluation and in a saved model."""

    model: Model
    stages: dict[str, Stage]
    per_cohort: bool

    @classmethod
    def fitted(cls, model: Model, decide: Decide, train: Sequence[Walk], classes: Classes) -> Self:
        stages = create_stages(decide)
        learners = [stage for stage in stages.values() if type(stage).fit is not Stage.fit]
        if learners:
            training = evidence(model, train)
            labels, posteriors = classes.indices(train), model.posteriors(training.features)
            for stage in learners:
                stage.learned = stage.fit(training, labels, posteriors)
        return cls(model, stages, decide.per_cohort)

    @classmethod
    def restored(cls, model: Model, decide: Decide, state: Mapping[str, Tensor]) -> Self:
        stages = create_stages(decide)
        for name, stage in stages.items():
            stage.learned = {key: tensor.numpy() for key, tensor in under(name, state).items()}
        return cls(model, stages, decide.per_cohort)

    def state(self) -> dict[str, Tensor]:
        """What the stages learned."""
        return {
            f"{name}.{key}": torch.tensor(np.asarray(array))
            for name, stage in self.stages.items()
            for key, array in getattr(stage, "learned", {}).items()
        }

    def posteriors(self, walks: Sequence[Walk]) -> np.ndarray:
        """(N, C). The walks' labels are never read."""
        groups = numbered(walk.cohort if self.per_cohort else "" for walk in walks)
        members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
        parts = [self._together([walks[index] for index in indices.tolist()]) for indices in members]
        return np.concatenate(parts)[np.argsort(np.concatenate(members))]

    def _together(self, walks: Sequence[Walk]) -> np.ndarray:
        seen = evidence(self.model, walks)
        for stage in self.stages.values():
            seen = replace(seen, features=stage.features(seen))
        posteriors = self.model.posteriors(seen.features)
        for stage in self.stages.values():
            posteriors = stage.posteriors(posteriors, seen)
        if not np.isfinite(posteriors).all():
            raise ZooError(
                f"{'+'.join(['the head', *self.stages])} gave probabilities that are NaN or infinite"
            )
        return posteriors
