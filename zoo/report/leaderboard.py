"""Finished runs, ranked. Only those on the same walks and folds share a board."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from zoo.config.compose import Config, members
from zoo.evaluation.ranking import cohort_agreement, paired_margins
from zoo.evaluation.resampling import DRAWS, degrees_of_freedom, resampled
from zoo.evaluation.summary import summarise
from zoo.report.names import method_of, names_of
from zoo.runs.result import scoring_of
from zoo.runs.run import Run

LEAST_AGREEMENT = 0.5
GUESSING, GAIT_SPEED = "guessing", "gait speed"


@dataclass(frozen=True)
class Entry:
    """A run, or a floor, which has none. `difference` is from the leader, give or take `margin`."""

    name: str
    result: dict[str, Any]
    run: Run | None = None
    is_leader: bool = False
    difference: float = 0.0
    margin: float | None = None

    @property
    def verdict(self) -> str:
        if self.is_leader:
            return "leader"
        if self.margin is None:
            return "too few people"
        return "behind" if self.difference + self.margin < 0 else "tie"

    @property
    def difference_interval(self) -> tuple[float, float] | None:
        if self.is_leader or self.margin is None:
            return None
        return self.difference - self.margin, self.difference + self.margin

    @property
    def method(self) -> str:
        return method_of(self.run.config) if self.run else "floor"

    @property
    def sees(self) -> str:
        """What it may use beyond the labelled training walks and the one walk that it grades."""
        if self.run is None:
            return "class shares" if self.name == GUESSING else "per walk"
        return self.result["scope"] + ", unlabelled walks" * _reads_unlabelled(self.run.config)


@dataclass(frozen=True)
class Board:
    """`entries` run from the best down."""

    entries: list[Entry]

    @property
    def runs(self) -> list[Run]:
        return [entry.run for entry in self.entries if entry.run]

    @property
    def shared(self) -> dict[str, Any]:
        """A result, for what all of them have in common: classes, counts and protocol."""
        return self.runs[0].result

    @property
    def cohorts(self) -> list[str]:
        return list(self.shared["cohorts"])

    @property
    def title(self) -> str:
        data = self.runs[0].config["data"]
        source = "/".join(Path(data["path"]).parts[-2:]) if data["name"] == "manifest" else data["name"]
        return "{}, protocol={protocol}: {n_walks} walks of {n_people} people".format(source, **self.shared)

    @property
    def marks(self) -> list[str]:
        """Those of every run."""
        return [
            mark for mark in self.shared["marks"] if all(mark in run.result["marks"] for run in self.runs)
        ]

    def own_marks(self, entry: Entry) -> list[str]:
        return [mark for mark in entry.result.get("marks", []) if mark not in self.marks]

    @property
    def agreement(self) -> float | None:
        methods = [entry.result["cohorts"] for entry in self.entries if entry.name != GUESSING]
        return cohort_agreement(
            np.array([[each[name]["macro_f1"] for name in self.cohorts] for each in methods])
        )

    @property
    def cohorts_disagree(self) -> bool:
        return self.agreement is not None and self.agreement < LEAST_AGREEMENT

    def best_in(self, cohort: str) -> Entry:
        return max(self.entries, key=lambda entry: entry.result["cohorts"][cohort]["macro_f1"])


def boards_of(runs: Sequence[Run]) -> list[Board]:
    alike: dict[str, list[Run]] = {}
    for run in runs:
        key = repr([run.result[key] for key in ("data_digest", "folds_digest", "protocol", "classes")])
        alike.setdefault(key, []).append(run)
    return [_ranked(sorted(group, key=lambda run: run.path)) for group in alike.values()]


def _ranked(runs: Sequence[Run]) -> Board:
    first = runs[0]
    classes, by_fold = scoring_of(first.result)
    entries = [  # the floors come first, so that an equal score goes to them
        Entry(GUESSING, _guessing(first.result)),
        Entry(GAIT_SPEED, summarise(first._floor, classes, by_fold)),
        *(Entry(name, run.result, run) for name, run in zip(names_of(runs), runs, strict=True)),
    ]
    tables = [first._floor, *(run.predictions for run in runs)]
    draws = [np.zeros(DRAWS), *(resampled(table, classes, by_fold) for table in tables)]
    scores = np.array([entry.result["macro_f1"] for entry in entries])
    order = np.argsort(-scores, kind="stable")
    margins = paired_margins(draws, order[0], degrees_of_freedom(first.predictions))
    return Board(
        [
            replace(
                entries[row],
                is_leader=row == order[0],
                difference=scores[row] - scores.max(),
                margin=margins[row],
            )
            for row in order.tolist()
        ]
    )


def _guessing(result: dict[str, Any]) -> dict[str, Any]:
    return result["guessing"] | {
        "cohorts": {name: each["guessing"] for name, each in result["cohorts"].items()}
    }


def _reads_unlabelled(config: Config) -> bool:
    weights = (member["adapt"].get(name) for member in members(config) for name in ("lifting", "contrast"))
    return config["pseudo_labels"]["name"] != "none" or any(weights)
