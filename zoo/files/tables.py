"""Tables as CSV: read however a spreadsheet saved them, and written so that text stays text."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

import pandas as pd

from zoo.errors import ZooError
from zoo.files.storage import atomic
from zoo.files.workbook import sheet_as_csv

MAX_BYTES = 64 * 2**20
HEADER_WITHIN_LINES = 20

# A spreadsheet runs a cell that starts so. A leading quote stops it, and is itself quoted, to be reversible.
_NEEDS_QUOTE = re.compile(r"(?!-\d+\Z)[=+\-@\t\r']")


def write_csv(table: pd.DataFrame, target: Path | IO[str], ranges: Collection[str] = ()) -> None:
    """A file appears whole or not at all. In the columns `ranges`, 1-2 is quoted, lest it be a date."""
    if isinstance(target, Path):
        with atomic(target) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            return write_csv(table, file, ranges)
    table = (
        table.map(_quoted).replace(dict.fromkeys(ranges, r"^(\d+-\d+)$"), r"'\1", regex=True)
        if ranges
        else table.map(_quoted)
    )
    table.rename(columns=_quoted).to_csv(target, index=False, lineterminator="\r\n")


def read_table(path: Path, kind: str, columns: Collection[str], is_typed: bool = True) -> pd.DataFrame:
    """The rows that are not blank, as text, indexed as a spreadsheet numbers them.

    The header is the line that names the most `columns`, in any case; its number is the name of the index.
    `kind` says in errors what the file is. One that people type has a limit, and loses stray spaces.
    """
    lines = io.StringIO(_text(path, kind, is_typed, columns), newline="").readlines()
    above, delimiter = _find_header(lines, columns)
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=is_typed, strict=True)
    header: list[str] = []
    rows, number = {}, above
    try:
        for number, raw in enumerate(reader, start=above + 1):
            cells = [_unquoted(cell.strip() if is_typed else cell) for cell in raw]
            if not header:
                header = _as_header(cells, columns)
            elif any(cells[len(header) :]):
                raise ZooError(
                    f"{path}, row {number}: more cells than columns; "
                    f"put a value that holds '{delimiter}' in quotes"
                )
            elif any(cells) and _as_header(cells, columns) != header:
                rows[number] = (cells + [""] * len(header))[: len(header)]
    except csv.Error as problem:
        raise ZooError(f"{path}, row {number + 1}: not valid CSV ({problem}); check its quotes") from None
    if twice := [name for name in columns if header.count(name) > 1]:
        raise ZooError(f"{path}, row {above + 1}: the column '{twice[0]}' appears twice")
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=above + 1), header, dtype=str)


def require_columns(path: Path, table: pd.DataFrame, columns: Collection[str]) -> None:
    if missing := [name for name in columns if name not in table.columns]:
        raise ZooError(f"{path} needs a column '{missing[0]}'; it has {', '.join(table.columns) or 'none'}")


def _text(path: Path, kind: str, is_limited: bool, columns: Collection[str]) -> str:
    try:
        if is_limited and path.stat().st_size > MAX_BYTES:
            raise ZooError(f"{path}: larger than the limit for a table, {MAX_BYTES >> 20} MiB")
        if path.suffix.lower() == ".xlsx":
            return sheet_as_csv(path, columns, MAX_BYTES)
        return path.read_bytes().decode("utf-8-sig")
    except OSError as problem:
        raise ZooError(f"{path}: cannot read the {kind} ({problem.strerror})") from None
    except UnicodeDecodeError:
        raise ZooError(f"{path}: not UTF-8 text; save the {kind} as 'CSV UTF-8'") from None


def _find_header(lines: list[str], columns: Collection[str]) -> tuple[int, str]:
    """The line and the delimiter that give the most known columns: a title may stand above the header."""

    def merit(choice: tuple[int, str]) -> tuple[int, int]:
        cells = [cell.strip().strip('"').strip().lower() for cell in lines[choice[0]].split(choice[1])]
        return len(set(cells) & set(columns)), sum(map(bool, cells))

    choices = [(line, mark) for line in range(min(len(lines), HEADER_WITHIN_LINES)) for mark in ",;\t|"]
    return max(choices, key=merit, default=(0, ","))


def _as_header(cells: list[str], columns: Collection[str]) -> list[str]:
    return [cell.lower() if cell.lower() in columns else cell for cell in cells]


def _quoted(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_QUOTE.match(cell) else cell


def _unquoted(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_QUOTE.match(cell, 1) else cell
