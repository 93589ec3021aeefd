"""CSV files whose text stays text, both in a spreadsheet and when read back."""

import re
from pathlib import Path
from typing import IO, Any

import pandas as pd

# A spreadsheet runs a cell that starts so. A leading quote stops it, and is itself quoted, to be reversible.
_NEEDS_QUOTE = re.compile(r"(?!-\d+\Z)[=+\-@\t\r']")


def write_csv(table: pd.DataFrame, target: Path | IO[str]) -> None:
    table.map(_quoted).rename(columns=_quoted).to_csv(target, index=False, lineterminator="\r\n")


def read_csv(path: Path) -> pd.DataFrame:
    """What `write_csv` wrote, with every cell as text."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    return table.map(_unquoted).rename(columns=_unquoted)


def _quoted(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_QUOTE.match(cell) else cell


def _unquoted(cell: str) -> str:
    return cell.removeprefix("'")
