"""All the files of a report."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from zoo.errors import warn
from zoo.files.storage import atomic
from zoo.files.tables import write_csv
from zoo.report.board_tables import markdown, print_board, spreadsheet
from zoo.report.leaderboard import boards_of
from zoo.report.page import page
from zoo.runs.run import Run


def write_report(runs: Sequence[Run], folder: Path, console: Console, with_walks: bool = True) -> None:
    boards = boards_of(runs)
    if len(boards) > 1:
        warn(f"these runs used different walks or folds, so they are ranked on {len(boards)} separate boards")
    for board in boards:
        print_board(board, console)
    with atomic(folder / "leaderboard.csv") as partial:
        write_csv(spreadsheet(boards), partial)
    texts = {"leaderboard.md": "\n".join(map(markdown, boards)), "report.html": page(boards, with_walks)}
    for name, text in texts.items():
        with atomic(folder / name) as partial:
            partial.write_text(text, encoding="utf-8")
    console.print(f"\nWrote {folder / 'report.html'}, leaderboard.csv and leaderboard.md", soft_wrap=True)
