"""Short names that tell runs apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from zoo.config.grammar import Settings, flatten, is_path
from zoo.config.schema import INCIDENTAL, Config
from zoo.runs.stored import StoredRun


def names_of(runs: Sequence[StoredRun]) -> list[str]:
    """The encoder, and then only the settings that it takes to tell a run from the others."""
    settings = [flatten(run.config.plain(*INCIDENTAL, "members")) for run in runs]
    return [_name(own, settings, run.path.name) for run, own in zip(runs, settings, strict=True)]


def method_of(config: Config) -> str:
    """The main choices beside the encoder."""
    chosen = {
        "adapt": "+".join(dict.fromkeys(member.adapt.name for member in config.each_member)),
        "decide": config.decide.name,
        "head": "+".join(dict.fromkeys(member.head.name for member in config.each_member)),
        "pseudo_labels": config.pseudo_labels.name,
    }
    return " ".join(
        f"{key}={name}" for key, name in chosen.items() if name not in ("frozen", "argmax", "none")
    )


def _name(own: Settings, everyone: Sequence[Settings], folder: str) -> str:
    parts, rivals = [own["encoder"]], [other for other in everyone if other["encoder"] == own["encoder"]]
    keys = dict.fromkeys(key for other in rivals for key in other)
    for key in sorted(keys, key=lambda key: (key != "head", "." in key)):
        alike = [other for other in rivals if other.get(key) == own.get(key)]
        if len(alike) < len(rivals) and key in own:
            parts.append(f"{key}={_short(key, own[key])}")
        rivals = alike
    return " ".join(parts + [f"({folder})"] * (len(rivals) > 1))


def _short(key: str, value: Any) -> Any:
    return Path(value).name if is_path(key) and value else value
