"""Reading the content of `result.json`."""

from collections.abc import Mapping
from typing import Any

from zoo.evaluation.protocols import SCORED_BY_FOLD
from zoo.motion.classes import Classes


def scoring_of(result: Mapping[str, Any]) -> tuple[Classes, bool]:
    """Its classes, and whether its folds are scored one by one."""
    return Classes(tuple(result["classes"])), result["protocol"] in SCORED_BY_FOLD


def training_notes(result: Mapping[str, Any], seed: int | None = None) -> list[dict[str, Any]]:
    """What each fold, and each member of an ensemble, noted: under one seed, or under all."""
    fits = (fit for fit in result.get("fits", []) if seed in (None, fit["seed"]))
    return [member for fit in fits for member in fit.get("members", [fit])]
