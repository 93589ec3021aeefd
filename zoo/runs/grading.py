"""New walks under a saved model: grades, their sets, warnings and reasons, by walk, visit or person."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from zoo.config.sections import Decide
from zoo.encoding.measures import measures_of
from zoo.errors import require, warn
from zoo.evaluation.calibration import set_name
from zoo.files.console import progress, quietly
from zoo.methods.explaining import Reasons, reasons_for
from zoo.motion.walk import Recordings, Walk
from zoo.runs.familiarity import thinness
from zoo.runs.saved_model import SavedModel
from zoo.runs.saving import GROUPINGS

NAMES = {
    "walk": ["cohort", "subject", "walk"],
    "visit": ["cohort", "subject", "visit"],
    "subject": ["cohort", "subject"],
}
MOST_TOLD = 5


@dataclass(frozen=True)
class Grading:
    """`decide` replaces the model's own stages."""

    saved: SavedModel
    recordings: Recordings
    coverage: float
    decide: Decide | None = None

    @cached_property
    def posteriors(self) -> np.ndarray:
        """(N, C), before calibration."""
        grader, walks = self.saved.grader, self.recordings.walks
        if self.decide is not None and self.decide != self.saved.config.decide:
            grader = self.saved.deciding(self.decide)
            warn(
                "the model was calibrated under its own decide=, so these probabilities are not, "
                "and have no sets"
            )
        return grader.posteriors(walks) if walks else np.empty((0, len(self.saved.data.classes)))

    @cached_property
    def measures(self) -> pd.DataFrame:
        return measures_of(self.saved.data, self.recordings.walks)

    @cached_property
    def warnings(self) -> list[list[str]]:
        """For each walk: those of its cleaning, and then how it is unlike the training walks."""
        walks = self.recordings.walks
        features: Any = self.saved.grader.model.features(walks) if walks else np.empty((0, 0))
        unlike = [
            list(self._differences(*each))
            for each in zip(walks, features, self.measures["step_count"], strict=True)
        ]
        odd = [(walk, own) for walk, own in zip(walks, unlike, strict=True) if own]
        for walk, own in odd[:MOST_TOLD]:
            warn(f"walk {'/'.join(walk.key)}: {'; '.join(own)}, so its grade may be far off")
        if len(odd) > MOST_TOLD:
            warn(f"{len(odd) - MOST_TOLD} more walks are unlike the model's; see the column `warning`")
        return [[*walk.history.warnings, *own] for walk, own in zip(walks, unlike, strict=True)]

    @cached_property
    def reasons(self) -> list[Reasons]:
        model, familiar, ordered = (
            self.saved.grader.model,
            self.saved.card.familiar,
            self.saved.data.classes.ordered,
        )
        found = []
        with progress("Finding reasons", len(self.recordings.walks), after_seconds=2) as advance, quietly():
            for walk in self.recordings.walks:
                found.append(reasons_for(model, walk, familiar.habits if familiar else {}, ordered))
                advance(1)
        return found

    def groups(self, by: str) -> dict[tuple[str, ...], list[int]]:
        """The walks of each row, by its `NAMES`."""
        require("by", by, NAMES)
        members = defaultdict(list)
        for position, walk in enumerate(self.recordings.walks):
            members[GROUPINGS[by](walk)].append(position)
        return members

    def table(self, by: str = "walk", why: bool = False) -> pd.DataFrame:
        """A walk that is unusable has a row with no prediction, and its reason under `skipped`."""
        rows: list[tuple[tuple[str, ...], list[int]]]
        if by == "walk":  # two files of one name, from two folders, are still two walks
            rows = [(walk.key, [position]) for position, walk in enumerate(self.recordings.walks)]
        else:
            rows = list(self.groups(by).items())
        classes, members = self.saved.data.classes, [own for _, own in rows]
        means = np.reshape([self.posteriors[own].mean(0) for own in members], (-1, len(classes)))
        table = pd.DataFrame([names for names, _ in rows], columns=NAMES[by])
        table["label"] = [_shared_label([self.recordings.walks[each] for each in own]) for own in members]
        table["prediction"] = [classes.names[index] for index in means.argmax(1)]
        calibration = (
            self.saved.card.calibrations.get(by) if self.decide in (None, self.saved.config.decide) else None
        )
        table[[f"p_{name}" for name in classes.names]] = (
            calibration.probabilities(means) if calibration else means
        )
        sets = calibration.sets(means, classes.ordered, self.coverage).tolist() if calibration else []
        added = {
            "warning": [
                " | ".join(dict.fromkeys(text for each in own for text in self.warnings[each])) or None
                for own in members
            ],
            "grades": [set_name(each, classes) for each in sets],
            **({} if by == "walk" else {"walks": [*map(len, members)]}),
            **({"why": [str(self.reasons_of(own)) for own in members]} if why else {}),
        }
        skipped = pd.DataFrame(self.recordings.skipped, columns=[*NAMES["walk"], "reason"])
        skipped = skipped[[*NAMES["subject" if by != "walk" else by], "reason"]].rename(
            columns={"reason": "skipped"}
        )
        table = pd.concat([table, skipped], ignore_index=True)
        return table.assign(**{name: pd.Series(values, dtype=object) for name, values in added.items()})

    def reasons_of(self, walks: Sequence[int]) -> Reasons:
        """Of several walks, the mean causes and no moments."""
        if len(walks) == 1:
            return self.reasons[walks[0]]
        causes = pd.DataFrame([dict(self.reasons[each].causes) for each in walks]).mean()
        return self.reasons[walks[0]]._replace(
            causes=sorted(causes.to_dict().items(), key=lambda each: -abs(each[1])), moments=[]
        )

    def _differences(self, walk: Walk, features: np.ndarray, steps: float) -> Iterator[str]:
        card = self.saved.card
        yield from dict.fromkeys(reason for _, reason in walk.findings.doubts)
        if walk.findings.is_front and not any(kind.endswith("front") for kind in card.kinds):
            yield "it is seen from the front, and the model knows only side views and 3D"
        elif walk.kind not in card.kinds:
            yield f"it is {walk.kind}, and the model's walks were {' or '.join(card.kinds)}"
        if card.estimators and walk.history.estimator not in (None, *card.estimators):
            yield (
                f"its keypoints are by {walk.history.estimator}, "
                f"and the model's by {' or '.join(card.estimators)}"
            )
        yield from thinness(walk, steps, card.familiar)
        if card.familiar:
            yield from card.familiar.differences(walk, features)


def _shared_label(walks: Sequence[Walk]) -> str | None:
    labels = {walk.label for walk in walks} - {None}
    return labels.pop() if len(labels) == 1 else None
