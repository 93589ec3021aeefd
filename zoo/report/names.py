"""Short names that tell runs apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from zoo.config.grammar import Settings, flatten, is_path
from zoo.config.schema import INCIDENTAL, Config
from zoo.runs.stored import StoredRun


def names_of(runs: Sequence[StoredRun]) -> list[str]:
    """The encoder, and then only the settings that it takes to tell a run from the others."""
    settings = {
        run: flatten(run.config.plain(*INCIDENTAL, "members")) for run in runs if not run.result.selection
    }
    is_only_choice = len(runs) - len(settings) == 1
    return [
        _name(settings[run], [*settings.values()], run.path.name)
        if run in settings
        else "selected in each fold" + f" ({run.path.name})" * (not is_only_choice)
        for run in runs
    ]


def method_of(config: Config) -> str:
    """The main choices beside the encoder."""
    fuses = bool(config.members) and config.ensemble.fuse == "features"
    chosen = {
        "adapt": "+".join(dict.fromkeys(member.adapt.name for member in config.each_member)),
        "decide": config.decide.name,
        "head": "+".join(
            dict.fromkeys(member.head.name for member in config.each_member[: 1 if fuses else None])
        ),
        "ensemble.fuse": "features" if fuses else "none",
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
