"""A ladder's table: each rung's gain over the one before, with a paired interval."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from zoo.evaluation.resampling import degrees_of_freedom, margin, resampled
from zoo.files.console import plain_table
from zoo.files.storage import atomic
from zoo.files.tables import write_csv
from zoo.report.scores import figure
from zoo.runs.result import scoring_of
from zoo.runs.run import Run
from zoo.studies.grid import Cell

Rung = tuple[Cell, Run]


def write_ladders(rungs: Sequence[Rung], study: Path, console: Console) -> None:
    """One ladder for each combination of the other keys, in the terminal and in `ladder.csv`."""
    ladders: dict[str, list[Rung]] = {}
    for cell, run in rungs:
        ladders.setdefault(cell.label.removesuffix(str(cell.rung)).strip(), []).append((cell, run))
    rows = []
    for name, ladder in ladders.items():
        steps = list(_steps(ladder))
        _print(name, steps, ladder[0][1].result, console)
        rows += [{"ladder": name, **step} for step in steps]
    if rows:
        with atomic(study / "ladder.csv") as partial:
            write_csv(pd.DataFrame(rows), partial)


def _steps(ladder: Sequence[Rung]) -> Iterator[dict[str, Any]]:
    below = None
    for cell, run in ladder:
        result, predictions = run.result, run.predictions
        draws = resampled(predictions, *scoring_of(result))
        gain = low = high = None
        if below is not None:
            gain = result["macro_f1"] - below[0]
            if (half := margin(draws - below[1], degrees_of_freedom(predictions))) is not None:
                low, high = gain - half, gain + half
        below = result["macro_f1"], draws
        yield {
            "rung": cell.rung,
            **{key: result[key] for key in ("scope", "macro_f1", "accuracy")},
            **{"gain": gain, "gain_low": low, "gain_high": high, "verdict": _verdict(gain, low, high)},
            "marks": ", ".join(result["marks"]),
        }


def _verdict(gain: float | None, low: float | None, high: float | None) -> str:
    if gain is None:
        return ""
    if low is None or high is None:
        return "too few people"
    return "helps" if low > 0 else "hurts" if high < 0 else "no change" if low == high else "unclear"


def _print(name: str, steps: Sequence[dict[str, Any]], result: dict[str, Any], console: Console) -> None:
    table = plain_table("rung", "sees", "macro-F1", "gain [95 %]", "")
    for step in steps:
        gain = "" if step["gain"] is None else f"{step['gain']:+.3f}"
        interval = "" if step["gain_low"] is None else " [{gain_low:+.2f}, {gain_high:+.2f}]".format(**step)
        table.add_row(step["rung"], step["scope"], figure(step["macro_f1"]), gain + interval, step["verdict"])
    console.print(f"\nLadder {name}".rstrip(), style="bold", soft_wrap=True)
    if result["marks"]:
        console.print(f"Read with care: {', '.join(result['marks'])}.", style="yellow", soft_wrap=True)
    console.print(table)
    console.print(
        "One grade a person caps accuracy at {subject:.1%}; one a visit, at {visit:.1%}.".format(
            **result["grouping_ceilings"]
        ),
        soft_wrap=True,
    )
