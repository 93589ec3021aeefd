"""All that the evaluator knows of a way to learn."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import Tensor

from zoo.encoder_factory import LoadedEncoder
from zoo.motion.walk import Walk


@dataclass(frozen=True)
class Job:
    """One model to fit, and all that it may see."""

    train: tuple[Walk, ...]
    unlabelled: tuple[Walk, ...]
    seed: int


class Model(Protocol):
    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        """What the head reads, (N, D)."""

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        """(N, D) to class probabilities (N, C)."""

    def state(self) -> dict[str, Tensor]:
        """All that was learned."""


class Method(Protocol):
    encoders: list[LoadedEncoder]

    @property
    def encoded_clips(self) -> int:
        """How many clips a frozen encoder has had to run on, for want of cached features."""

    def fit(self, jobs: Sequence[Job]) -> list[Model]:
        """A model for each job. They come together so that they can share work."""

    def restore(self, state: Mapping[str, Tensor]) -> Model:
        """The model whose `state()` this is."""


def numbered(items: Iterable[Hashable]) -> np.ndarray:
    """Equal items get equal numbers, from 0 in order of appearance; (N,)."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items], dtype=np.int64)


def prefixed(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{key}": tensor for key, tensor in state.items()}


def under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {key.removeprefix(start): tensor for key, tensor in state.items() if key.startswith(start)}
