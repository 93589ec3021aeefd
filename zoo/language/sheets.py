"""Reading a CSV file that a user may have saved from a spreadsheet."""

import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from zoo.errors import ZooError

FIRST_ROW = 2  # as a spreadsheet counts, below the header


def read_sheet(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    """The rows that are not blank, as text, indexed by their number. They have at least `columns`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        separator = max(",;\t", key=text.partition("\n")[0].count)
        # Read without a header, a row with too many cells is an error and is not shifted.
        cells = pd.read_csv(
            io.StringIO(text), sep=separator, header=None, dtype=str, na_filter=False, skip_blank_lines=False
        )
    except (OSError, ValueError) as error:
        raise ZooError(f"{path} cannot be read as a UTF-8 CSV file: {str(error).strip()}") from error
    cells = cells.map(lambda cell: cell.strip().removeprefix("'"))  # the quote that `write_csv` may add
    header = [name.lower() if name.lower() in columns else name for name in cells.iloc[0]]
    for name in columns:
        if header.count(name) != 1:
            raise ZooError(f"{path} needs one column '{name}'; its columns are {', '.join(header)}")
    table = cells.iloc[1:].set_axis(header, axis="columns")
    table.index = range(FIRST_ROW, FIRST_ROW + len(table))
    return table[(table != "").any(axis="columns")]
