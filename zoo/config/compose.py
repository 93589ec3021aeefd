"""From settings to a resolved, checked configuration. Nothing here imports torch."""

import copy
import functools
from collections.abc import Mapping
from typing import Any

from zoo.config.grammar import Settings, absolute, check_type, flatten, is_path
from zoo.config.plugins import import_plugins
from zoo.config.presets import options, read_yaml, rungs, with_encoder_defaults, with_experiment
from zoo.errors import ZooError, require, unknown
from zoo.evaluation.protocols import PROTOCOLS
from zoo.registry import ENCODERS, HEADS, STAGES

Config = dict[str, Any]

# `data=carepd` picks a file of this Hydra group. A head needs no file, so plugins need no YAML.
GROUPS = ("data", "head", "adapt", "captions", "pseudo_labels", "logger", "launcher")
# Keys under these are arguments, checked against a constructor once it is imported.
OPEN_SECTIONS = ("encoder", "head", "trainer")
# What some path keys take in place of a path.
KEYWORDS = {"body": ("builtin",), "weights": ("auto", "released", "random")}
# What the members of an ensemble may differ in.
MEMBER_KEYS = ("encoder", "weights", "pool", "head", "adapt")
LEAST = {
    **dict.fromkeys(("seed", "data.seed", "protocol.seed", "data.min_train_frames"), 0),
    **dict.fromkeys(("seeds", "ensemble.seeds", "data.max_clips"), 1),
    "protocol.k": 2,
}


def arguments(section: Mapping[str, Any]) -> dict[str, Any]:
    """A section such as `config["head"]`, less its name."""
    return {key: value for key, value in section.items() if key != "name"}


def stage_names(decide: str) -> list[str]:
    """The stages of `a+b`, with named chains spelt out."""
    chains = read_yaml("chains")
    return [stage for name in decide.split("+") for stage in chains.get(name, [name])]


def members(config: Config) -> list[Config]:
    """A configuration for each encoder and view of an ensemble, or else just this one."""
    return [config | member for member in config.get("members", [{}])]


def resolve(settings: Settings, is_rung: bool = False) -> Config:
    """The defaults, under the encoder's own, under the experiment's, under `settings`."""
    if not is_rung and rungs(settings.get("experiment")):
        raise ZooError(f"experiment={settings['experiment']} is a ladder of several runs; use zoo compare")
    settings = with_experiment(settings)
    import_plugins(settings.get("plugins") or [])
    encoder = str(settings.get("encoder", read_yaml("config")["encoder"]["name"]))
    views = settings.get("ensemble.views") or []
    if not isinstance(views, list):
        raise ZooError(f"ensemble.views must be a list, as in [side,back], not '{views}'")
    configs = [
        _resolve_member(with_encoder_defaults(settings | {"encoder": name} | view))
        for name in encoder.split("+")
        for view in [{"encoder.view": view} for view in views] or [{}]
    ]
    if len(configs) == 1:
        return configs[0]
    differences = [{key: config[key] for key in MEMBER_KEYS} for config in configs]
    return copy.deepcopy(configs[0]) | {"encoder": {"name": encoder}, "members": differences}


def _resolve_member(settings: Settings) -> Config:
    _check_names(settings)
    config = copy.deepcopy(
        _compose(*((group, str(settings[group])) for group in GROUPS if group in settings))
    )
    for stage in stage_names(str(settings.get("decide", config["decide"]["name"]))):
        config["decide"][stage] = read_yaml(f"decide/{stage}") if stage in options("decide") else {}
    for key, value in settings.items():
        if not key.startswith("weights."):
            _assign(config, key, value)
    if (own_weights := settings.get(f"weights.{settings['encoder']}")) is not None:
        _assign(config, "weights", own_weights)
    _check_values(config)
    return config


def _check_names(settings: Settings) -> None:
    for key, value in settings.items():
        if key in ("encoder", "head"):
            (ENCODERS if key == "encoder" else HEADS).require(str(value))
        elif key in GROUPS:
            require(key, str(value), options(key))
        elif key.startswith("weights."):
            ENCODERS.require(key.removeprefix("weights."))
    stages = stage_names(str(settings.get("decide", "argmax")))
    for stage in stages:
        require("stage", stage, [*STAGES.names(), *read_yaml("chains")])
        if stages.count(stage) > 1:
            raise ZooError(f"decide={settings['decide']} has the stage {stage} twice")


@functools.cache
def _compose(*choices: tuple[str, str]) -> Config:
    from hydra import compose, initialize_config_module  # slow, so a mistyped name is refused first
    from omegaconf import OmegaConf

    overrides = [f"{group}={name}" if name in options(group) else f"~{group}" for group, name in choices]
    with initialize_config_module("zoo.configs", version_base="1.3"):
        config: Any = OmegaConf.to_container(compose("config", overrides))
    return config


def _assign(config: Config, key: str, value: Any) -> None:
    if isinstance(config.get(key), dict) and "name" in config[key]:
        key, value = f"{key}.name", str(value)
    *parents, leaf = key.split(".")
    is_open = bool(parents) and parents[0] in OPEN_SECTIONS
    section: Any = config
    for parent in parents:
        section = section.setdefault(parent, {}) if is_open else section.get(parent)
        if not isinstance(section, dict):
            raise _unknown_key(key, config)
    is_open = is_open or (len(parents) == 2 and parents[0] == "decide")  # a stage's arguments
    if isinstance(section.get(leaf), dict) or (leaf not in section and not is_open):
        raise _unknown_key(key, config)
    check_type(key, value, section.get(leaf))
    if key == "plugins":
        value = [absolute(path) for path in value or []]
    elif is_path(key) and value is not None and value not in KEYWORDS.get(key, ()):
        value = absolute(value)
    section[leaf] = value


def _unknown_key(key: str, config: Config) -> ZooError:
    group, _, leaf = key.partition(".")
    if group in GROUPS:
        owners = [f"{group}={name}" for name in options(group) if leaf in _compose((group, name))[group]]
        if owners:
            return ZooError(f"{key} goes with {' or '.join(owners)}, not {group}={config[group]['name']}")
    stage = leaf.partition(".")[0]
    if group == "decide" and stage in STAGES.names() and stage not in config["decide"]:
        return ZooError(f"{key} is set, but decide= has no stage {stage}")
    return unknown("key", key, flatten(config))


def _check_values(config: Config) -> None:
    require("protocol", config["protocol"]["name"], PROTOCOLS)
    require("precision", config["precision"], ("auto", "float32"))
    require("data.resample", config["data"]["resample"], ("interpolate", "stride"))
    if config["data"]["name"] == "manifest" and config["data"]["path"] is None:
        raise ZooError("data=manifest needs data.path=path/to/walks.csv")
    flat = flatten(config)
    for key, bound in LEAST.items():
        value = flat.get(key)
        if value is not None and (type(value) is not int or not bound <= value < 2**31):
            raise ZooError(f"{key} must be a whole number from {bound}, not '{value}'")
