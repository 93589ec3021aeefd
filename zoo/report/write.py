"""All the files of a report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from rich.console import Console

from zoo.errors import warn
from zoo.files.storage import spare_users_file, write_text
from zoo.files.tables import write_csv
from zoo.report.board_tables import markdown, print_board, spreadsheet
from zoo.report.ladder import LADDER
from zoo.report.leaderboard import boards_of
from zoo.report.page import page
from zoo.report.paper import PAPER, spare_paper, write_paper
from zoo.runs.stored import StoredRun

PAGE, SHEET, TEXT = "report.html", "leaderboard.csv", "leaderboard.md"
# Words that every release has put in these files.
SIGNATURES = {
    PAGE: "Made by gait-zoo",
    SHEET: "macro_f1_low,macro_f1_high",
    TEXT: "Intervals resample people",
}


def spare_users_files(folder: Path, with_ladder: bool = False) -> None:
    for name, signature in SIGNATURES.items():
        spare_users_file(folder / name, signature)
    spare_paper(folder / PAPER)
    if with_ladder:
        spare_users_file(folder / LADDER, "gain_low,gain_high")


def write_report(
    runs: Sequence[StoredRun], folder: Path, console: Console, with_walks: bool = True
) -> pd.DataFrame:
    """Gives the leaderboard."""
    spare_users_files(folder)
    boards = boards_of(runs, with_walks)
    if len(boards) > 1:
        warn(f"these runs used different walks or folds, so they are ranked on {len(boards)} separate boards")
    for board in boards:
        print_board(board, console)
    write_csv(table := spreadsheet(boards), folder / SHEET)
    write_text(folder / TEXT, "\n".join(map(markdown, boards)))
    write_text(folder / PAGE, page(boards, with_walks))
    write_paper(boards, folder / PAPER)
    console.print(f"\nWrote {folder / PAGE}, {SHEET}, {TEXT}, and for a manuscript {PAPER}/", soft_wrap=True)
    return table
