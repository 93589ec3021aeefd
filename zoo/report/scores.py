"""One run's scores, for the terminal."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from rich.console import Console
from rich.table import Table

from zoo.files.console import plain_table
from zoo.runs.result import training_notes

MOST_SKIPPED_SHOWN = 10


def figure(value: float | None, interval: Sequence[float] | None = None) -> str:
    if value is None:
        return "–"
    return f"{value:.3f}" + (f" [{interval[0]:.2f}, {interval[1]:.2f}]" if interval else "")


def print_scores(result: Mapping[str, Any], title: str, console: Console) -> None:
    console.print(f"\n{title}", style="bold", soft_wrap=True)
    if result["marks"]:
        console.print(f"Read with care: {', '.join(result['marks'])}.", style="yellow", soft_wrap=True)
    if result.get("scope", "per walk") != "per walk":
        console.print(
            f"Decisions are {result['scope']}: a grade depends on other test walks.", style="yellow"
        )
    for block in (_by_cohort(result), _overall(result), _confusion(result)):
        console.print()
        console.print(block)
    skipped = result.get("skipped", [])
    if skipped:
        console.print(f"\nSkipped: {len(skipped)}")
    for walk in skipped[:MOST_SKIPPED_SHOWN]:
        console.print("  {cohort}/{subject}/{walk}: {reason}".format(**walk), soft_wrap=True)
    if len(skipped) > MOST_SKIPPED_SHOWN:
        console.print("  ... result.json lists them all")


def _by_cohort(result: Mapping[str, Any]) -> Table:
    table = plain_table("cohort", "walks", "people by class", "macro-F1 [95 %]", "ceiling", "guess", "QWK")
    cohorts = list(result["cohorts"].items()) if len(result["cohorts"]) > 1 else []
    for name, scores in [*cohorts, ("all", result)]:
        table.add_row(
            name,
            str(scores["n_walks"]),
            "/".join(map(str, scores["people_per_class"].values())),
            figure(scores["macro_f1"], scores["macro_f1_interval"]),
            f"{scores['ceiling']:.2f}",
            figure(scores["guessing"]["macro_f1"]),
            figure(scores["qwk"]),
            style="bold" if scores is result else None,
        )
    return table


def _overall(result: Mapping[str, Any]) -> str:
    names = {
        "accuracy": "accuracy",
        "macro_precision": "precision",
        "macro_recall": "recall",
        "f1_present": "F1 over present classes",
    }
    lines = [", ".join(f"{name} {figure(result[key])}" for key, name in names.items())]
    if result["macro_f1_sd"] is not None:
        by_seed = result["macro_f1_by_seed"]
        lines.append(
            f"macro-F1 over {len(by_seed)} seeds: {min(by_seed):.3f} to {max(by_seed):.3f}, "
            f"deviation {result['macro_f1_sd']:.3f}"
        )
    if floor := result.get("gait_speed"):
        lines.append(f"gait speed alone: macro-F1 {figure(floor['macro_f1'], floor['macro_f1_interval'])}")
    if found := result.get("cohort_predictability"):
        lines.append(
            "its features tell the cohort with {accuracy:.0%} accuracy; chance is {chance:.0%}".format(
                **found
            )
        )
    return "\n".join(lines + _of_language(training_notes(result)))


def _of_language(notes: Sequence[Mapping[str, Any]]) -> list[str]:
    """Means over folds, seeds and ensemble members."""
    lines = []
    if counts := [each["pseudo_labels"]["labelled"] for each in notes if "pseudo_labels" in each]:
        lines.append(f"{fmean(counts):.0f} model-labelled walks joined each training")
    if found := [each["retrieval"] for each in notes if "retrieval" in each]:
        hits = fmean(each["top_5"] for each in found)
        chance = fmean(each["chance"]["top_5"] for each in found)
        lines.append(
            f"{hits:.0%} of held-out walks find their caption in the first five; chance is {chance:.0%}"
        )
    return lines


def _confusion(result: Mapping[str, Any]) -> Table:
    table = plain_table("true \\ predicted", *result["classes"])
    for name, row in zip(result["classes"], result["confusion"], strict=True):
        table.add_row(name, *(f"{round(count, 1):g}" for count in row))
    return table
