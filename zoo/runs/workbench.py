"""Reading data and fitting folds, remembered so that the cells of a grid share what they can."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from zoo.config.compose import Config, arguments, resolve
from zoo.config.presets import read_yaml
from zoo.encoding.data import Data, create_data
from zoo.encoding.parts import suit_to_data
from zoo.errors import ZooError, recorded_warnings
from zoo.evaluation import protocols
from zoo.evaluation.evaluator import Trial, everything, fit_trials, tested, without_short_training
from zoo.files.console import quietly
from zoo.methods.assemble import create_method
from zoo.methods.method import Method

# The keys that play no part in fitting.
AFTER_FITTING = ("decide", "experiment", "plugins", "logger", "launcher", "out", "overwrite")


def fitting_key(config: Config) -> str:
    return json.dumps({key: config[key] for key in config if key not in AFTER_FITTING}, sort_keys=True)


def _key(config: Config, *keys: str) -> str:
    return json.dumps([config[key] for key in keys], sort_keys=True)


@dataclass(frozen=True)
class Setting:
    """The data and folds of a configuration, and the warnings that making them gave."""

    data: Data
    protocol: str
    folds: list[protocols.Fold]
    warnings: list[str]


@dataclass(frozen=True)
class Fitted:
    """`final` is the first seed's fit on everything, if that was asked for."""

    method: Method
    trials: list[Trial]
    final: Trial | None
    warnings: list[str]
    seconds: float
    reused: bool = False


class Workbench:
    """It keeps all the data that it has read, but only the latest models."""

    def __init__(self) -> None:
        self._data: dict[str, tuple[Data, list[str]]] = {}
        self._unreadable: dict[str, ZooError] = {}
        self._floors: dict[str, pd.DataFrame] = {}
        self._fitted: dict[tuple[str, bool], Fitted] = {}

    def setting(self, config: Config) -> Setting:
        """This also settles, in `config`, what depends on the data."""
        data, reading_warnings = self._read(config)
        with recorded_warnings() as warnings:
            suit_to_data(config, data)
            protocol = protocols.resolve(config["protocol"]["name"], data.recordings)
            folds = protocols.make_folds(protocol, data.recordings, **arguments(config["protocol"]))
            folds = [without_short_training(fold, config["data"]["min_train_frames"]) for fold in folds]
        return Setting(data, protocol, folds, reading_warnings + warnings)

    def fitted(self, config: Config, setting: Setting, workspace: Path, with_final: bool) -> Fitted:
        key = fitting_key(config), with_final
        if key in self._fitted:
            return replace(self._fitted[key], reused=True)
        self._fitted.clear()
        self._fitted[key] = _fit(config, setting, workspace, with_final)
        return self._fitted[key]

    def floor(self, config: Config, setting: Setting) -> pd.DataFrame:
        """The predictions of gait speed alone, on the same folds."""
        key = _key(config, "data", "body", "protocol")
        if key not in self._floors:
            floor = resolve(read_yaml("floor") | {"body": config["body"]})
            data = create_data(floor)
            data.recordings, data.classes = setting.data.recordings, setting.data.classes
            with quietly():
                trials = fit_trials(create_method(floor, data), [(fold, 0) for fold in setting.folds])
                self._floors[key] = tested(trials, floor["decide"], data.classes)
        return self._floors[key]

    def _read(self, config: Config) -> tuple[Data, list[str]]:
        key = _key(config, "data", "body", "augment")
        if key in self._unreadable:  # or each cell of a grid would wait for the same failed download
            raise self._unreadable[key]
        if key not in self._data:
            try:
                with recorded_warnings() as warnings:
                    data = create_data(config)
                    data.setup()
            except ZooError as error:
                self._unreadable[key] = error
                raise
            self._data[key] = data, warnings
        return self._data[key]


def seeds_of(config: Config) -> Sequence[int]:
    return range(config["seed"], config["seed"] + config["seeds"])


def final_fold(config: Config, data: Data) -> protocols.Fold:
    return without_short_training(everything(data.recordings), config["data"]["min_train_frames"])


def _fit(config: Config, setting: Setting, workspace: Path, with_final: bool) -> Fitted:
    started = time.perf_counter()
    with recorded_warnings() as warnings:
        wanted = [(fold, seed) for fold in setting.folds for seed in seeds_of(config)]
        if with_final:
            wanted.append((final_fold(config, setting.data), config["seed"]))
        method = create_method(config, setting.data, workspace)
        trials = fit_trials(method, wanted)
    final = trials.pop() if with_final else None
    return Fitted(method, trials, final, warnings, time.perf_counter() - started)
