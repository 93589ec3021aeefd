"""A run's folder as `weights=`: which encoders it trained."""

import json
from pathlib import Path
from typing import Any

from zoo.config.schema import WEIGHT_KEYWORDS, Config, Member
from zoo.errors import ZooError

CARD, TENSORS = Path("model", "model.json"), Path("model", "model.safetensors")


def is_run(weights: object) -> bool:
    return isinstance(weights, str) and weights not in WEIGHT_KEYWORDS and Path(weights).expanduser().is_dir()


def card_of(run: str) -> tuple[Config, dict[str, Any]]:
    """Its settings, and all of `model.json`."""
    path = Path(run).expanduser() / CARD
    if not path.is_file():
        raise ZooError(f"weights={run} holds no model; give the folder of a `zoo pretrain` or a `zoo fit`")
    try:
        card = json.loads(path.read_bytes())
        return Config.model_validate(card["config"]), card
    except (ValueError, KeyError, TypeError):
        raise ZooError(f"{path} is damaged, or from a later gait-zoo than this one") from None


def trained_members(run: str) -> dict[str, Member]:
    """By their encoders' names."""
    members = card_of(run)[0].each_member
    if not (trained := [member for member in members if member.adapt.name != "frozen"]):
        raise ZooError(
            f"weights={run} trained no encoder: its own was frozen, so use the weights that it used"
        )
    return {member.encoder.name: member for member in reversed(trained)}
