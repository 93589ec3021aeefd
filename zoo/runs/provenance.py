"""What a score must be read with: how it was made, and what about it was not real."""

import json
import platform
from collections.abc import Sequence
from importlib import metadata

from zoo.data import Data
from zoo.encoder_factory import LoadedEncoder

_PACKAGES = ("gait-zoo", "torch", "pytorch-lightning", "timm", "numpy", "scikit-learn")


def marks(data: Data, encoders: Sequence[LoadedEncoder]) -> list[str]:
    """Shown wherever a score appears."""
    needs_body = any(walk.pose is not None for walk in data.recordings.walks)
    applies = {
        "simulated data": data.recordings.simulated,
        "random weights": any(encoder.weights == "random" for encoder in encoders),
        "built-in body": needs_body and data.body.name == "builtin",
    }
    return [mark for mark, holds in applies.items() if holds]


def versions() -> dict[str, str | None]:
    """`commit` is known when the zoo was installed from a git URL."""
    origin = json.loads(metadata.distribution("gait-zoo").read_text("direct_url.json") or "{}")
    return {
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in _PACKAGES},
        "commit": origin.get("vcs_info", {}).get("commit_id"),
    }
