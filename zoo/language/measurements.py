"""Gait parameters, measured once however many folds, seeds and branches ask."""

from collections.abc import Sequence

import pandas as pd

from zoo.encoding.data import Data
from zoo.encoding.measures import gait_table
from zoo.motion.walk import Walk


class Measurements:
    def __init__(self, data: Data) -> None:
        self._data = data
        self._rows: dict[str, dict[str, float]] = {}

    def of(self, walks: Sequence[Walk]) -> pd.DataFrame:
        """A row for each walk, with NaN for what cannot be measured."""
        new = {walk.digest: walk for walk in walks if walk.digest not in self._rows}
        if new:
            table = gait_table(self._data, list(new.values()))
            self._rows.update(zip(new, table.to_dict("records"), strict=True))
        return pd.DataFrame([self._rows[walk.digest] for walk in walks], dtype=float)
