"""A finished run's files, typed. Each is checked when it is first read."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from zoo.config.schema import Config
from zoo.errors import ZooError
from zoo.evaluation.metrics import mean_of_defined
from zoo.evaluation.tally import Tally
from zoo.files.tables import read_table
from zoo.runs.folder import CONFIG, EXPORTED, FLOOR, MODEL, PREDICTIONS, PRETRAINED, RESULT, WALKS, RunFolder
from zoo.runs.formats import reading
from zoo.runs.portrait import Portrait
from zoo.runs.result import Result

WALK = ["cohort", "subject", "walk"]


class StoredRun:
    def __init__(self, path: Path) -> None:
        RunFolder(path).settle()
        self.result_file = path / (
            EXPORTED if (path / EXPORTED).is_file() and not (path / RESULT).is_file() else RESULT
        )
        if (path / PRETRAINED).is_file() and not self.result_file.is_file():
            raise ZooError(f"{path} holds a pretrained encoder and no head; use it as weights={path}")
        if not self.result_file.is_file():
            cause = f"it has no {RESULT}" if path.is_dir() else "there is no such folder"
            raise ZooError(f"{path} is not a finished run: {cause}")
        self.path = path.absolute()
        self.result = Result.read(self.result_file)

    @cached_property
    def config(self) -> Config:
        return Config.model_validate(self.written_config)

    @cached_property
    def written_config(self) -> dict[str, Any]:
        """The same, as the file has it."""
        with reading(self.path / CONFIG):
            written = yaml.safe_load((self.path / CONFIG).read_text(encoding="utf-8"))
            Config.model_validate(written)
        return written

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._table(PREDICTIONS, self.result.seeds, self.result.macro_f1)

    @cached_property
    def floor(self) -> pd.DataFrame | None:
        """The predictions of gait speed alone, on the same folds, unless the walks had no speeds."""
        if self.result.gait_speed is None:
            return None
        table = self._table(FLOOR, [0], self.result.gait_speed.macro_f1)
        if self.result.format_version >= 3:
            return table
        # Before format 3 it was fitted even then, and so gave every class the same probability.
        chances = table[[f"p_{name}" for name in self.result.classes]].to_numpy()
        is_blind = np.allclose(chances.max(1) * (chances > 0).sum(1), 1, atol=1e-4)
        return None if is_blind else table

    @cached_property
    def portrait(self) -> Portrait | None:
        """A user may have deleted it, to share the run."""
        return Portrait.read(self.path / WALKS) if (self.path / WALKS).exists() else None

    @property
    def is_cell(self) -> bool:
        """Of a study, which saves no models."""
        return not (self.path / MODEL).exists()

    def verify(self) -> None:
        """Read all that a report would."""
        _ = self.config, self.predictions, self.floor, self.portrait

    def _table(self, name: str, seeds: list[int], macro_f1: float) -> pd.DataFrame:
        probabilities = [f"p_{label}" for label in self.result.classes]
        columns = [*WALK, "seed", "fold", "label", "prediction", *probabilities]
        with reading(self.path / name):
            table = read_table(self.path / name, "predictions", columns, is_typed=False)
            if missing := [column for column in columns if column not in table.columns]:
                raise ValueError(f"it has no column {missing[0]}")
            table = table.reset_index(drop=True).astype({"seed": int} | dict.fromkeys(probabilities, float))
            _check(table, self.result, seeds, macro_f1)
            if not (self.path / name).read_bytes().endswith(b"\n") and not _ends_whole(table[probabilities]):
                raise ValueError("its last row is cut short")
        return table


def _check(table: pd.DataFrame, result: Result, seeds: list[int], macro_f1: float) -> None:
    """A table that was cut short or edited no longer gives the result that was made from it."""
    classes, by_fold = result.scoring
    by_seed = table.drop_duplicates(["seed", *WALK]).groupby("seed").size().to_dict()
    if by_seed != dict.fromkeys(seeds, result.n_walks):
        raise ValueError(f"it should have {result.n_walks} walks for each of {len(seeds)} seeds")
    if not table[["label", "prediction"]].isin(classes.names).all(axis=None):
        raise ValueError("a label or a prediction is no class")
    if not np.isfinite(table[[f"p_{name}" for name in classes.names]]).all(axis=None):
        raise ValueError("a probability is missing")
    tally = Tally(table, classes, by_fold)
    found = mean_of_defined(tally.by_seed(tally.confusions())["macro_f1"])
    if not math.isclose(found, macro_f1, abs_tol=1e-9):
        raise ValueError(f"it gives macro-F1 {found:.3f}, and {RESULT} has {macro_f1:.3f}")


def _ends_whole(probabilities: pd.DataFrame) -> bool:
    """An editor may drop the last line break. A plugin's stage need not give sums of 1, so ask no more."""
    return math.isclose(probabilities.iloc[-1].sum(), 1, abs_tol=1e-9)
