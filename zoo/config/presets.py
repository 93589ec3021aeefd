"""Presets: files of settings that lie under the user's own."""

import copy
import functools
import itertools
from importlib import resources
from typing import Any

import yaml

from zoo.config.grammar import Settings, flatten
from zoo.errors import require


def options(group: str) -> list[str]:
    """The files of a folder of `configs/`. One whose name starts with _ only serves the others."""
    names = (file.name for file in (resources.files("zoo.configs") / group).iterdir())
    return sorted(name.removesuffix(".yaml") for name in names if not name.startswith("_"))


def read_yaml(name: str) -> Any:
    return copy.deepcopy(_parsed(name))


@functools.cache
def _parsed(name: str) -> Any:
    return yaml.safe_load((resources.files("zoo.configs") / f"{name}.yaml").read_text(encoding="utf-8"))


def with_experiment(settings: Settings) -> Settings:
    name = settings.get("experiment")
    if name is None:
        return settings
    preset = _experiment(name)
    for table in ("rungs", "rows"):
        preset.pop(table, None)
    return overlaid(flatten(preset), settings)


def rungs(experiment: str | None) -> dict[str, Settings]:
    """The steps of a ladder, each with all the settings so far. Other experiments have none."""
    steps = {} if experiment is None else _experiment(experiment).get("rungs", {})
    return dict(zip(steps, itertools.accumulate(map(flatten, steps.values()), overlaid), strict=True))


def rows(experiment: str | None) -> dict[str, Settings]:
    """A paper's table: the baseline, and then what each row changes in it. `paper` is its own score."""
    found = {} if experiment is None else _experiment(experiment).get("rows", {})
    return {name: flatten(changes) for name, changes in found.items()}


def _experiment(name: str) -> dict[str, Any]:
    require("experiment", str(name), options("experiment"))
    return read_yaml(f"experiment/{name}")


def with_encoder_defaults(settings: Settings) -> Settings:
    """An encoder may need training, and prefer a head for it. Every frozen one gets the default probe."""
    name = settings["encoder"]
    preset = flatten(read_yaml(f"encoder/{name}")) if name in options("encoder") else {}
    trained_head = preset.pop("head", read_yaml("trained")["head"])
    settings = overlaid(preset, settings)
    return settings if settings.get("adapt", "frozen") == "frozen" else {"head": trained_head} | settings


def overlaid(below: Settings, above: Settings) -> Settings:
    """Choosing another head, say, also drops the `head.ARG` settings that were meant for the one below."""
    replaced = tuple(f"{key}." for key, value in above.items() if key in below and below[key] != value)
    return {key: value for key, value in below.items() if not key.startswith(replaced)} | above


def stage_names(decide: str) -> list[str]:
    """The stages of `a+b`, with named chains spelt out."""
    chains = read_yaml("chains")
    return [stage for name in decide.split("+") for stage in chains.get(name, [name])]
