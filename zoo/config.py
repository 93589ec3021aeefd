"""From settings to a resolved, checked configuration. Nothing here imports torch."""

from collections.abc import Mapping
from importlib import resources
from typing import Any

import yaml
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from zoo.errors import ZooError, require, unknown
from zoo.evaluation.protocols import PROTOCOLS
from zoo.registry import ENCODERS, HEADS
from zoo.settings import PATH_KEYS, Settings, absolute, check_type, flatten

Config = dict[str, Any]

# `data=carepd` picks a file of this Hydra group. A head needs no file, so plugins need no YAML.
GROUPS = ("data", "head")
# Keys under these are arguments, checked against a constructor once it is imported.
OPEN_SECTIONS = ("encoder", "head", "trainer")
# What some path keys take in place of a path.
KEYWORDS = {"body": {"builtin"}, "weights": {"auto", "released", "random"}}


def options(group: str) -> list[str]:
    folder = resources.files("zoo.configs") / group
    return sorted(file.name.removesuffix(".yaml") for file in folder.iterdir())


def read_yaml(name: str) -> Any:
    return yaml.safe_load((resources.files("zoo.configs") / f"{name}.yaml").read_text(encoding="utf-8"))


def arguments(section: Mapping[str, Any]) -> dict[str, Any]:
    """A section such as `config["head"]`, less its name."""
    return {key: value for key, value in section.items() if key != "name"}


def resolve(settings: Settings) -> Config:
    """The defaults, overlaid with `settings`."""
    config = _compose({group: str(settings[group]) for group in GROUPS if group in settings})
    for key, value in settings.items():
        _assign(config, key, value)
    _check(config)
    return config


def _compose(choices: dict[str, str]) -> Config:
    if "data" in choices:
        require("data", choices["data"], options("data"))
    overrides = [
        f"{group}={name}" if name in options(group) else f"~{group}" for group, name in choices.items()
    ]
    with initialize_config_module("zoo.configs", version_base="1.3"):
        config: Any = OmegaConf.to_container(compose("config", overrides))
    return config


def _assign(config: Config, key: str, value: Any) -> None:
    if isinstance(config.get(key), dict) and "name" in config[key]:
        key, value = f"{key}.name", str(value)
    *parents, leaf = key.split(".")
    is_open = bool(parents) and parents[0] in OPEN_SECTIONS
    section = config
    for parent in parents:
        section = section.setdefault(parent, {}) if is_open else section.get(parent, {})
        if not isinstance(section, dict):
            raise _unknown_key(key, config)
    if isinstance(section.get(leaf), dict) or (leaf not in section and not is_open):
        raise _unknown_key(key, config)
    check_type(key, value, section.get(leaf))
    is_path = key in PATH_KEYS and value is not None and value not in KEYWORDS.get(key, ())
    section[leaf] = absolute(value) if is_path else value


def _unknown_key(key: str, config: Config) -> ZooError:
    group, _, leaf = key.partition(".")
    if group in GROUPS:
        owners = [f"{group}={name}" for name in options(group) if leaf in read_yaml(f"{group}/{name}")]
        if owners:
            return ZooError(f"{key} goes with {' or '.join(owners)}, not {group}={config[group]['name']}")
    return unknown("key", key, flatten(config))


def _check(config: Config) -> None:
    ENCODERS.require(config["encoder"]["name"])
    HEADS.require(config["head"]["name"])
    require("protocol", config["protocol"]["name"], {"auto", *PROTOCOLS})
    require("data.resample", config["data"]["resample"], ("interpolate", "stride"))
    if config["data"]["name"] == "manifest" and config["data"]["path"] is None:
        raise ZooError("data=manifest needs data.path=path/to/walks.csv")
    flat = flatten(config)
    least = {"seeds": 1, "seed": 0, "data.max_clips": 1, "data.seed": 0, "protocol.seed": 0, "protocol.k": 2}
    for key, bound in least.items():
        value = flat.get(key)
        if value is not None and (type(value) is not int or not bound <= value < 2**31):
            raise ZooError(f"{key} must be a whole number from {bound}, not '{value}'")
