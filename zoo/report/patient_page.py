"""A printable page for each patient: the grade and its set, the measures, their change, and the warnings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zoo.files.storage import write_text
from zoo.motion.units import UNITS
from zoo.report.page import template_of
from zoo.runs.grading import Grading
from zoo.runs.result import Result

SIGNATURE = "Made by gait-zoo"
SHOWN = {
    **{"speed": 2, "cadence": 0, "step_length": 2, "step_time_variability": 1, "step_length_asymmetry": 0},
    **{
        "double_support": 0,
        "stoop": 0,
        "left_knee_range": 0,
        "right_knee_range": 0,
        "left_arm_swing": 0,
        "right_arm_swing": 0,
    },
}
"""Each measure's decimals."""
MOST_VISITS, MOST_CAUSES = 5, 5


def write_patient_pages(grading: Grading, result: Result, warnings: Sequence[str], path: Path) -> None:
    """A patient's visits are in the order in which they were listed, and the last is taken for the latest."""
    table, patients = grading.table("visit"), dict[tuple[str, ...], list[dict[str, Any]]]()
    for (names, walks), row in zip(grading.groups("visit").items(), table.to_dict("records"), strict=False):
        visit = {
            "name": names[2],
            "walks": walks,
            "measures": grading.measures.iloc[walks].mean(),
            "row": row,
        }
        patients.setdefault(names[:2], []).append(visit)
    for skipped in grading.recordings.skipped:
        patients.setdefault((skipped.cohort, skipped.subject), [])
    # Warnings of single walks go on their own patient's page, and on no other.
    general = [
        text
        for text in warnings
        if not text.startswith(("walk ", "skipped ")) and "more walks are" not in text
    ]
    pages = [_page(person, visits, grading) for person, visits in patients.items()]
    write_text(
        path,
        template_of("patients.html").render(
            pages=pages, result=result, general=general, coverage=grading.coverage
        ),
    )


def _page(person: tuple[str, ...], visits: list[dict[str, Any]], grading: Grading) -> dict[str, Any]:
    skipped = [each for each in grading.recordings.skipped if (each.cohort, each.subject) == person]
    page = {
        "cohort": person[0],
        "subject": person[1],
        "skipped": skipped,
        "visits": visits[-MOST_VISITS:],
        "earlier": len(visits) - MOST_VISITS,
    }
    if not visits:
        return page
    familiar, latest = grading.saved.card.familiar, visits[-1]
    reasons = grading.reasons_of(latest["walks"])
    largest = max((abs(effect) for _, effect in reasons.causes), default=0) or 1
    return page | {
        "latest": latest,
        "measures": [
            _measure(name, page["visits"], familiar.groups.get(name, {}) if familiar else {})
            for name in SHOWN
        ],
        "causes": [(name, effect, 50 * effect / largest) for name, effect in reasons.causes[:MOST_CAUSES]],
        "moment": max(reasons.moments, key=lambda moment: moment[2], default=None),
        "is_severity": reasons.is_severity,
    }


def _measure(name: str, visits: Any, groups: dict[str, list[float]]) -> dict[str, Any]:
    """Places run from 0 to 100, over the training groups and the latest value."""
    values = [visit["measures"][name] for visit in visits]
    known = [
        *(each for own in groups.values() for each in own),
        *[values[-1]] * bool(np.isfinite(values[-1])),
    ]
    low, span = min(known, default=0), (np.ptp(known) if known else 0) or 1

    def place(value: float) -> float:
        return round(3 + 94 * float((value - low) / span), 1)

    def text(value: float, sign: str = "") -> str:
        return f"{value:{sign}z.{SHOWN[name]}f}" if np.isfinite(value) else "–"

    return {
        "name": name.replace("_", " "),
        "unit": UNITS[name],
        "by_visit": [*map(text, values)],
        "change": text(values[-1] - values[-2], "+") if len(values) > 1 else None,
        "groups": {label: [*map(place, quantiles)] for label, quantiles in groups.items()},
        "place": place(values[-1]) if groups and np.isfinite(values[-1]) else None,
    }
