"""`report.html`: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from zoo.report import board_tables, charts, findings
from zoo.report.leaderboard import Board
from zoo.report.scores import figure
from zoo.runs.folder import WALKS
from zoo.runs.formats import read_versioned
from zoo.runs.run import Run


def page(boards: Sequence[Board], with_walks: bool) -> str:
    def walks_of(run: Run) -> dict[str, Any] | None:
        return read_versioned(run.path / WALKS) if with_walks and (run.path / WALKS).is_file() else None

    environment = Environment(
        loader=PackageLoader("zoo.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        figure=figure,
        count=board_tables.count,
        duration=board_tables.duration,
        difference=board_tables.difference,
        percent="{:.0%}".format,
    )
    template = environment.get_template("report.html", globals={"charts": charts})
    return template.render(boards=boards, findings=findings, walks_of=walks_of)
