"""What a score must be read with: how it was made, and what about it was not real."""

import json
import platform
from collections.abc import Sequence
from importlib import metadata

from zoo.config.compose import Config, members, stage_names
from zoo.encoding.data import Data
from zoo.encoding.loading import LoadedEncoder
from zoo.encoding.source import code_digest
from zoo.registry import REGISTRIES

_PACKAGES = ("gait-zoo", "torch", "pytorch-lightning", "timm", "numpy", "scikit-learn")


def marks(data: Data, encoders: Sequence[LoadedEncoder], config: Config) -> list[str]:
    """Shown wherever a score appears."""
    needs_body = any(walk.pose is not None for walk in data.recordings.walks)
    applies = {
        "simulated data": data.recordings.simulated,
        "random weights": any(encoder.weights == "random" for encoder in encoders),
        "built-in body": needs_body and data.body.name == "builtin",
        "model-labelled training walks": config["pseudo_labels"]["name"] != "none"
        and len(data.recordings.labelled) < len(data.recordings.walks),
    }
    return [mark for mark, holds in applies.items() if holds]


def plugins_of(config: Config) -> list[dict[str, str]]:
    """What it uses that is not built in, with the digest of its code."""
    used = [(kind, member[kind]["name"]) for member in members(config) for kind in ("encoder", "head")]
    used += [("stage", name) for name in stage_names(config["decide"]["name"])]
    return [
        {"kind": kind, "name": name, "digest": code_digest(REGISTRIES[kind].factory(name))}
        for kind, name in dict.fromkeys(used)
        if not REGISTRIES[kind].about(name)
    ]


def versions() -> dict[str, str | None]:
    """`commit` is known when the zoo was installed from a git URL."""
    origin = json.loads(metadata.distribution("gait-zoo").read_text("direct_url.json") or "{}")
    return {
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in _PACKAGES},
        "commit": origin.get("vcs_info", {}).get("commit_id"),
    }
