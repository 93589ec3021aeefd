"""A finished run, as `zoo.fit` and `zoo.load` return it."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd
import yaml

from zoo.config.compose import Config
from zoo.errors import ZooError
from zoo.files.tables import read_csv
from zoo.runs.folder import CONFIG, FLOOR, MODEL, PREDICTIONS, RESULT
from zoo.runs.formats import read_versioned

if TYPE_CHECKING:
    from zoo.runs.saved_model import SavedModel


class Run:
    """`result`, `config` and `predictions` hold the folder's files. The model loads when first used."""

    def __init__(self, path: Path, moved: Mapping[str, str] | None = None) -> None:
        if not (path / RESULT).is_file():
            cause = f"it has no {RESULT}" if path.is_dir() else "there is no such folder"
            raise ZooError(f"{path} is not a finished run: {cause}")
        self.path = path.absolute()
        self.result = read_versioned(path / RESULT)
        self._moved = moved or {}

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return (
            f"Run({str(self.path)!r}, macro_f1={self.result['macro_f1']:.3f}, marks={self.result['marks']})"
        )

    @cached_property
    def config(self) -> Config:
        return yaml.safe_load((self.path / CONFIG).read_text(encoding="utf-8"))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The cross-validated predictions. Names and labels are text."""
        return self._read(PREDICTIONS)

    @cached_property
    def _floor(self) -> pd.DataFrame:
        """The predictions of gait speed alone, on the same folds."""
        return self._read(FLOOR)

    def _read(self, name: str) -> pd.DataFrame:
        probabilities = {f"p_{label}": float for label in self.result["classes"]}
        return read_csv(self.path / name).astype({"seed": int, **probabilities})

    @cached_property
    def _model(self) -> "SavedModel":
        from zoo.runs.saved_model import SavedModel  # imports torch

        return SavedModel(self.path / MODEL, self._moved, self.result["precision"])

    @overload
    def predict(self, data: Mapping[Any, Mapping[Any, Any]]) -> dict[Any, dict[Any, int | str | None]]: ...
    @overload
    def predict(self, data: str | os.PathLike[str]) -> pd.DataFrame: ...
    def predict(self, data: Any) -> Any:
        """Grade walks. An unusable one gets a warning and no grade.

        `{subject: {walk: record}}` gives `{subject: {walk: class}}`, with the keys as they came.
        The path of a manifest or of CARE-PD files gives a table with probabilities.
        """
        table = self._model.predict(data)
        if not isinstance(data, Mapping):
            return table
        classes = self._model.data.classes
        graded = table.dropna(subset="prediction")
        grades = {
            (row.subject, row.walk): classes.value(classes.names.index(row.prediction))
            for row in graded.itertuples()
        }
        return {
            subject: {walk: grades.get((str(subject), str(walk))) for walk in walks}
            for subject, walks in data.items()
        }
