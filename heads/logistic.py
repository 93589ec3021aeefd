"""Class-balanced logistic regression."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from zoo.errors import ZooError
from zoo.head import Head, TrainingSet
from zoo.registry import register_head

NEVER = -1e4  # the logit of a class that training did not see


@register_head
class Logistic(Head):
    """A convex problem solved to convergence, so the seed plays no part."""

    def __init__(self, C: float) -> None:
        super().__init__()
        if not C > 0:
            raise ZooError(f"head.C must be above 0, not {C}")
        self.C = C

    def build(self, n_features: int, n_classes: int) -> None:
        self.linear = nn.Linear(n_features, n_classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(features)

    def fit(self, training: TrainingSet) -> None:
        labels = training.labels.numpy()
        seen = np.unique(labels)
        weight = np.zeros(self.linear.weight.shape)
        bias = np.full(len(weight), NEVER)
        bias[seen] = 0
        if len(seen) > 1:
            weight[seen], bias[seen] = self._solve(training.features.double().numpy(), labels, len(seen) == 2)
        self.linear.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})

    def _solve(self, features: np.ndarray, labels: np.ndarray, binary: bool) -> tuple[np.ndarray, np.ndarray]:
        """The weights (K, D) and biases (K,) of the K classes that occur."""
        # For two classes scikit-learn fits the difference of the two rows, which doubles the penalty.
        C, halves = (2 * self.C, np.array([-0.5, 0.5])) if binary else (self.C, np.ones(1))
        solver = LogisticRegression(C=C, class_weight="balanced", solver="newton-cg", tol=1e-7, max_iter=1000)
        solver.fit(features, labels)
        return halves[:, None] * solver.coef_, halves * solver.intercept_
