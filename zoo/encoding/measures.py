"""The gait parameters of many walks."""

from collections.abc import Sequence

import pandas as pd

from zoo.encoder import Input
from zoo.encoding.data import DataModule
from zoo.motion.gait_parameters import FPS, UNITS, measure
from zoo.motion.walk import Walk

WHOLE_WALK = Input("joints", frames=None, fps=FPS)


class Measurements:
    """Each walk is measured once, however many folds, seeds and branches ask."""

    def __init__(self, data: DataModule) -> None:
        self._data = data
        self._rows: dict[str, dict[str, float]] = {}

    def of(self, walks: Sequence[Walk]) -> pd.DataFrame:
        """A row for each walk and a column for each parameter, with NaN for what cannot be measured."""
        for walk in walks:
            if walk.digest not in self._rows:
                self._rows[walk.digest] = measure(self._data.clips(walk, WHOLE_WALK)[0].x[0], FPS)
        return pd.DataFrame([self._rows[walk.digest] for walk in walks], columns=list(UNITS), dtype=float)


def named_gait_table(data: DataModule) -> pd.DataFrame:
    """For export: every walk with its names and label, and units in the headings."""
    walks = data.recordings.walks
    names = [(*walk.key, walk.visit, walk.label, walk.kind) for walk in walks]
    table = pd.DataFrame(names, columns=["cohort", "subject", "walk", "visit", "label", "kind"])
    measures = Measurements(data).of(walks).round(4)
    return table.join(measures.rename(columns=lambda name: f"{name} ({UNITS[name]})"))
