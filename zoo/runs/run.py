"""A finished run, as `zoo.fit` and `zoo.load` return it."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from zoo.config.compose import validated
from zoo.config.grammar import flatten
from zoo.config.sections import Columns
from zoo.errors import require
from zoo.runs.folder import MODEL, RESULT
from zoo.runs.formats import read_versioned
from zoo.runs.stored import StoredRun

if TYPE_CHECKING:
    from zoo.runs.saved_model import SavedModel

PathLike = str | os.PathLike[str]


class Run:
    """`result`, `config` and `predictions` hold the folder's files. The model loads when first used."""

    def __init__(self, path: Path, moved: Mapping[str, str] | None = None) -> None:
        self._stored, self._moved = StoredRun(path), moved or {}
        self.path = self._stored.path
        self.result = read_versioned(path / RESULT)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        result = self._stored.result
        return f"Run({str(self.path)!r}, macro_f1={result.macro_f1:.3f}, marks={result.marks})"

    @cached_property
    def config(self) -> dict[str, Any]:
        return self._stored.written_config

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The cross-validated predictions. Names and labels are text."""
        return self._stored.predictions

    @cached_property
    def _model(self) -> "SavedModel":
        from zoo.runs.saved_model import SavedModel  # imports torch

        return SavedModel(self.path / MODEL, self._moved, self._stored.result.precision)

    @overload
    def predict(self, data: Mapping[Any, Mapping[Any, Any]]) -> dict[Any, dict[Any, int | str | None]]: ...
    @overload
    def predict(self, data: PathLike | Sequence[PathLike], **columns: Any) -> pd.DataFrame: ...
    def predict(self, data: Any, **columns: Any) -> Any:
        """Grade walks. An unusable one gets a warning and no grade.

        `{subject: {walk: record}}` gives `{subject: {walk: class}}`, with the keys as they came.
        A manifest, CARE-PD files, recordings or a folder of them give a table with probabilities.
        `columns` are a manifest's, such as `fps=30`, for the rows and files that lack them.
        """
        for column in columns:
            require("column", column, Columns.model_fields)
        sources = list(data) if isinstance(data, list | tuple) else [data]
        table = self._model.predict(sources, validated(Columns, flatten(columns)))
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
