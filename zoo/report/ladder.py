"""A ladder's table: a rung's gain over the last, or each row's over a paper's baseline, paired."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from rich.console import Console

from zoo.config import presets
from zoo.config.grammar import Settings
from zoo.evaluation.resampling import degrees_of_freedom, difference_interval, margin, resampled
from zoo.files.console import plain_table
from zoo.files.identity import identity
from zoo.files.outputs import Outputs
from zoo.files.tables import read_table, write_csv
from zoo.report.scores import figure, print_care
from zoo.runs.cautions import abridged, cautions
from zoo.runs.result import Result
from zoo.runs.stored import StoredRun

LADDER, SIGNATURE = "ladder.csv", "gain_low,gain_high"


class Rung(NamedTuple):
    """`ladder` tells it from the rungs of other ladders. One with no `run` has a `cause`."""

    ladder: str
    name: str
    run: StoredRun | None
    cause: str


def write_ladders(rungs: Sequence[Rung], study: Path, outputs: Outputs, console: Console) -> pd.DataFrame:
    """In the terminal and in `ladder.csv`, where those of other settings stay."""
    ladders: dict[str, list[Rung]] = {}
    for rung in rungs:
        ladders.setdefault(rung.ladder, []).append(rung)
    rows = []
    for name, ladder in ladders.items():
        if not (runs := [rung.run for rung in ladder if rung.run]):
            continue
        foot = runs[0].config
        steps = list(_steps(ladder, presets.rows(foot.experiment)))
        _print(name, steps, [run.result for run in runs], console)
        settings = f"{foot.encoder.name}-{identity(foot.of_result)[:8]}"
        rows += [{"ladder": name, **step, "settings": settings} for step in steps]
    if rows:
        with outputs.writing(study / LADDER, SIGNATURE) as draft:
            write_csv(_after_earlier(pd.DataFrame(rows), study / LADDER), draft)
    return pd.DataFrame(rows)


def _after_earlier(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    if not path.exists():
        return table
    earlier = read_table(path, "ladder", table.columns).reindex(columns=table.columns)
    earlier = earlier[earlier["settings"].notna() & ~earlier["settings"].isin(table["settings"])]
    for column in ("macro_f1", "accuracy", "gain", "gain_low", "gain_high", "paper"):
        earlier[column] = pd.to_numeric(earlier[column], errors="coerce")
    return pd.concat([earlier, table]) if len(earlier) else table


def _steps(ladder: Sequence[Rung], table: Mapping[str, Settings]) -> Iterator[dict[str, Any]]:
    below = None
    for place, (_, name, run, cause) in enumerate(ladder):
        paper = table.get(name, {}).get("paper")
        if run is None:
            empty = dict.fromkeys(("scope", "macro_f1", "accuracy", "gain", "gain_low", "gain_high"))
            yield {
                "rung": name,
                **empty,
                "verdict": "not run",
                "marks": "",
                "warnings": cause,
                "paper": paper,
            }
            continue
        result, predictions = run.result, run.predictions
        draws = resampled(predictions, *result.scoring)
        gain = low = high = None
        if below is not None and below[2] == result.folds_digest:
            gain = result.macro_f1 - below[0]
            if (half := margin(draws - below[1], degrees_of_freedom(predictions))) is not None:
                low, high = difference_interval(gain, half)
        if not (table and place):
            below = result.macro_f1, draws, result.folds_digest
        yield {
            **{"rung": name, "scope": result.scope, "macro_f1": result.macro_f1, "accuracy": result.accuracy},
            **{"gain": gain, "gain_low": low, "gain_high": high, "verdict": _verdict(gain, low, high)},
            "marks": ", ".join(result.marks),
            "warnings": " | ".join(abridged(cautions(result))),
            "paper": paper,
        }


def _verdict(gain: float | None, low: float | None, high: float | None) -> str:
    if gain is None:
        return ""
    if low is None or high is None:
        return "too few people"
    return "helps" if low > 0 else "hurts" if high < 0 else "no change" if low == high else "unclear"


def _print(name: str, steps: Sequence[dict[str, Any]], results: Sequence[Result], console: Console) -> None:
    has_paper = any(step["paper"] for step in steps)
    table = plain_table("rung", "sees", "macro-F1", "gain [95 %]", "", *["paper"] * has_paper)
    for step in steps:
        gain = "" if step["gain"] is None else f"{step['gain']:+.3f}"
        interval = "" if step["gain_low"] is None else " [{gain_low:+.2f}, {gain_high:+.2f}]".format(**step)
        cells = step["rung"], step["scope"], figure(step["macro_f1"]), gain + interval, step["verdict"]
        table.add_row(*cells, *[figure(step["paper"])] * has_paper)
    console.print(f"\nLadder {name}".rstrip(), style="bold", soft_wrap=True)
    print_care(
        [*dict.fromkeys(mark for result in results for mark in result.marks)],
        [line for result in results for line in cautions(result)],
        console,
    )
    console.print(table)
    for step in steps:
        if step["macro_f1"] is None:
            console.print(f"{step['rung']}: {step['warnings']}", soft_wrap=True)
    if has_paper:
        console.print(
            "Gains are on the first row, and not corrected for their number. "
            "The paper's scores are on the challenge's hidden test.",
            soft_wrap=True,
        )
    caps = results[0].grouping_ceilings
    console.print(
        f"One grade a person caps accuracy at {caps.subject:.1%}; one a visit, at {caps.visit:.1%}.",
        soft_wrap=True,
    )
