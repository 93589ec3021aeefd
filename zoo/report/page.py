"""`report.html`: one file, with no script and nothing to fetch."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from zoo.report import board_tables, charts, findings
from zoo.report.leaderboard import Board
from zoo.report.scores import figure


def page(boards: Sequence[Board], with_walks: bool) -> str:
    return template_of("report.html").render(
        boards=boards, findings=findings, curves=board_tables.CURVES, with_walks=with_walks
    )


def template_of(name: str) -> Template:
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
    return environment.get_template(name, globals={"charts": charts})
