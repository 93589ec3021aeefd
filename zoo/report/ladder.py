"""A ladder's table: each rung's gain over the one before, with a paired interval."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from rich.console import Console

from zoo.evaluation.resampling import degrees_of_freedom, margin, resampled
from zoo.files.console import plain_table
from zoo.files.identity import identity
from zoo.files.tables import read_table, write_csv
from zoo.report.scores import figure, print_care
from zoo.runs.cautions import abridged, cautions
from zoo.runs.result import Result
from zoo.runs.stored import StoredRun

LADDER = "ladder.csv"


class Rung(NamedTuple):
    """`ladder` tells it from the rungs of other ladders."""

    ladder: str
    name: str
    run: StoredRun


def write_ladders(rungs: Sequence[Rung], study: Path, console: Console) -> None:
    """In the terminal and in `ladder.csv`, where those of other settings stay."""
    ladders: dict[str, list[Rung]] = {}
    for rung in rungs:
        ladders.setdefault(rung.ladder, []).append(rung)
    rows = []
    for name, ladder in ladders.items():
        steps, foot = list(_steps(ladder)), ladder[0].run.config
        _print(name, steps, [rung.run.result for rung in ladder], console)
        settings = f"{foot.encoder.name}-{identity(foot.of_result)[:8]}"
        rows += [{"ladder": name, **step, "settings": settings} for step in steps]
    if rows:
        write_csv(_after_earlier(pd.DataFrame(rows), study / LADDER), study / LADDER)


def _after_earlier(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    if not path.exists():
        return table
    earlier = read_table(path, "ladder", table.columns).reindex(columns=table.columns)
    earlier = earlier[earlier["settings"].notna() & ~earlier["settings"].isin(table["settings"])]
    for column in ("macro_f1", "accuracy", "gain", "gain_low", "gain_high"):
        earlier[column] = pd.to_numeric(earlier[column], errors="coerce")
    return pd.concat([earlier, table]) if len(earlier) else table


def _steps(ladder: Sequence[Rung]) -> Iterator[dict[str, Any]]:
    below = None
    for _, name, run in ladder:
        result, predictions = run.result, run.predictions
        draws = resampled(predictions, *result.scoring)
        gain = low = high = None
        if below is not None:
            gain = result.macro_f1 - below[0]
            if (half := margin(draws - below[1], degrees_of_freedom(predictions))) is not None:
                low, high = gain - half, gain + half
        below = result.macro_f1, draws
        yield {
            **{"rung": name, "scope": result.scope, "macro_f1": result.macro_f1, "accuracy": result.accuracy},
            **{"gain": gain, "gain_low": low, "gain_high": high, "verdict": _verdict(gain, low, high)},
            "marks": ", ".join(result.marks),
            "warnings": " | ".join(abridged(cautions(result))),
        }


def _verdict(gain: float | None, low: float | None, high: float | None) -> str:
    if gain is None:
        return ""
    if low is None or high is None:
        return "too few people"
    return "helps" if low > 0 else "hurts" if high < 0 else "no change" if low == high else "unclear"


def _print(name: str, steps: Sequence[dict[str, Any]], results: Sequence[Result], console: Console) -> None:
    table = plain_table("rung", "sees", "macro-F1", "gain [95 %]", "")
    for step in steps:
        gain = "" if step["gain"] is None else f"{step['gain']:+.3f}"
        interval = "" if step["gain_low"] is None else " [{gain_low:+.2f}, {gain_high:+.2f}]".format(**step)
        table.add_row(step["rung"], step["scope"], figure(step["macro_f1"]), gain + interval, step["verdict"])
    console.print(f"\nLadder {name}".rstrip(), style="bold", soft_wrap=True)
    print_care(results[0].marks, [line for result in results for line in cautions(result)], console)
    console.print(table)
    caps = results[0].grouping_ceilings
    console.print(
        f"One grade a person caps accuracy at {caps.subject:.1%}; one a visit, at {caps.visit:.1%}.",
        soft_wrap=True,
    )
