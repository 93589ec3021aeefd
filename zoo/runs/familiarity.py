"""What a model's training walks were like, and how a new walk differs from them."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd

from zoo.files.records import Record
from zoo.motion.walk import Walk

QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
LEAST_PEOPLE = 3  # of a grade, for its measures to be kept: fewer would be somebody's own
FEWEST_STEPS, MOST_MISSING = 4, 0.2
_OTHER_RATE, _OTHER_SWING, _FAR = 1.1, 1.15, 1.15  # ratios


class Familiarity(Record):
    """`centres` are each grade's mean features, and `farthest` is how far from them a usual walk may lie.

    `groups` has the `QUANTILES` of each measure in each grade. `habits` serve to explain a grade.
    """

    rates: list[float]
    swings: tuple[float, float] | None
    fewest_steps: float
    centres: list[list[float]]
    farthest: float
    groups: dict[str, dict[str, list[float]]]
    habits: dict[str, str]

    @classmethod
    def of(
        cls, walks: Sequence[Walk], features: np.ndarray, measures: pd.DataFrame, habits: dict[str, str]
    ) -> Self:
        labels, swings = (
            np.array([walk.label for walk in walks]),
            [w.history.swing for w in walks if w.history.swing],
        )
        centres = (
            np.stack([features[labels == label].mean(0) for label in np.unique(labels)])
            .astype(float)
            .round(3)
        )
        people, groups = np.array([str(walk.person) for walk in walks]), dict[str, dict[str, list[float]]]()
        for name, values in measures.items():
            for label in np.unique(labels).tolist():
                if len(set(people[rows := (labels == label) & values.notna().to_numpy()])) >= LEAST_PEOPLE:
                    groups.setdefault(str(name), {})[label] = (
                        np.quantile(values[rows], QUANTILES).round(4).tolist()
                    )
        low, high = np.quantile(swings or [0], [0.02, 0.98]).tolist()
        return cls(
            rates=sorted({round(walk.fps, 1) for walk in walks}),
            swings=(low, high) if len(swings) > len(walks) / 2 else None,
            fewest_steps=min(FEWEST_STEPS, float(measures["step_count"].fillna(FEWEST_STEPS).quantile(0.1))),
            centres=centres.tolist(),
            farthest=_FAR * float(np.quantile(_distances(features, centres), 0.98)),
            groups=groups,
            habits=habits,
        )

    def differences(self, walk: Walk, features: np.ndarray) -> Iterator[str]:
        if min(max(walk.fps / rate, rate / walk.fps) for rate in self.rates) > _OTHER_RATE:
            known = " or ".join(f"{rate:g}" for rate in self.rates) if len(self.rates) < 5 else "other rates"
            yield f"it has {walk.fps:.4g} fps, and the model's walks had {known}"
        swing = walk.history.swing
        if (
            self.swings
            and swing
            and not self.swings[0] / _OTHER_SWING < swing < self.swings[1] * _OTHER_SWING
        ):
            yield f"a leg swings in {swing:.2f} s, unlike in the model's walks; check fps"
        if (distance := _distances(features[None], np.array(self.centres))[0]) > self.farthest > 0:
            yield (
                f"its features are far from all that the model saw "
                f"({distance / self.farthest:.1f} × the limit)"
            )


def thinness(walk: Walk, steps: float, familiar: Familiarity | None) -> Iterator[str]:
    """Where there is too little in it to go by."""
    if np.isnan(steps):
        yield "its steps cannot be counted"
    elif steps < (familiar.fewest_steps if familiar else FEWEST_STEPS):
        yield f"it has few strides: {steps:.0f} steps are seen"
    if walk.history.missing > MOST_MISSING:
        yield f"{walk.history.missing:.0%} of its legs' joints are missing"


def _distances(features: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(N,): the root mean square from the nearest centre."""
    return np.min([np.sqrt(np.square(features - centre).mean(1)) for centre in centres], axis=0)
