"""All that the evaluator knows of a way to learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from zoo.encoding.loading import LoadedEncoder
from zoo.head import Head
from zoo.motion.walk import Walk


@dataclass(frozen=True)
class Job:
    """One model to fit, and all that it may see."""

    train: tuple[Walk, ...]
    unlabelled: tuple[Walk, ...]
    seed: int


class Model(Protocol):
    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        """What the head reads, z-scored by the training walks; (N, D)."""

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        """(N, D) to class probabilities (N, C)."""

    def notes(self, test: Sequence[Walk]) -> dict[str, Any]:
        """What `result.json` keeps of this fit, such as loss curves. The test walks come without labels."""

    def state(self) -> dict[str, Tensor]:
        """All that was learned."""

    @property
    def n_parameters(self) -> int:
        """Of the encoder and head, at inference."""


class Method(Protocol):
    encoders: list[LoadedEncoder]
    """Those whose starting weights its models depend on. One that is trained from scratch is not listed."""
    precision: str
    """In which its encoders run."""

    @property
    def encoded_clips(self) -> int:
        """How many clips a frozen encoder has had to run on, for want of cached features."""

    def fit(self, jobs: Sequence[Job]) -> list[Model]:
        """A model for each job. They come together so that they can share work."""


class Restorer(Protocol):
    """All that it takes to grade with one encoder's saved model, which is no training code."""

    encoder: LoadedEncoder

    def restore(self, state: Mapping[str, Tensor]) -> Model:
        """The model whose `state()` this is."""


@torch.no_grad()
def posteriors_of(head: Head, features: np.ndarray) -> np.ndarray:
    """(N, D) to float64 class probabilities (N, C)."""
    return head.eval()(torch.tensor(features, dtype=torch.float32)).double().softmax(1).numpy()
