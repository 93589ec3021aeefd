"""The head contract: from standardised features to one logit per class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class TrainingSet:
    """The rows of one fold: z-scored `features` (N, D), and integer `labels`, `people` and `cohorts` (N,).

    Augmented views of a walk are rows of their own, so any inner split must go by `people`.
    `unlabelled` (M, 2, D) has a plain and an augmented view of walks, for a head that `uses_unlabelled`.
    """

    features: Tensor
    labels: Tensor
    people: Tensor
    cohorts: Tensor
    seed: int
    unlabelled: Tensor | None = None


class Head(nn.Module):
    """A classifier. Its constructor takes the `head.ARG=` settings; all it learns is in its state dict."""

    scaling: tuple[Tensor, Tensor] | None = None
    """For a head trained elsewhere: the mean and deviation (D,) that replace those of the training rows."""

    needs_order: bool = False
    """Whether it takes the classes to be the steps of a scale."""

    uses_unlabelled: bool = False

    def build(self, n_features: int, n_classes: int) -> None:
        """Create the parameters and buffers. Torch's generator has been seeded."""
        raise NotImplementedError

    def fit(self, training: TrainingSet) -> None:
        raise NotImplementedError

    def forward(self, features: Tensor) -> Tensor:
        """(N, D) to logits (N, C)."""
        raise NotImplementedError

    def adapted(self, features: Tensor) -> "Head":
        """Optional: a head for these test walks (N, D). To define it makes every score `transductive`."""
        return self

    @property
    def is_transductive(self) -> bool:
        return type(self).adapted is not Head.adapted

    def loss(self, features: Tensor, labels: Tensor, cohorts: Tensor) -> Tensor:
        """Optional: the scalar loss of a batch (B, D). Only with one can it train with its encoder."""
        raise NotImplementedError

    @property
    def is_differentiable(self) -> bool:
        return type(self).loss is not Head.loss

    @classmethod
    def fit_together(
        cls, heads: Sequence[Self], sets: Sequence[TrainingSet], advance: Callable[[float], None]
    ) -> None:
        """Fit each head on its set, advancing the progress bar by one for each. Override it to share work."""
        for head, training in zip(heads, sets, strict=True):
            torch.manual_seed(training.seed)
            head.fit(training)
            advance(1)

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Load what was saved, after `build`. Override it if fitting decides the shapes."""
        self.load_state_dict(state)
