"""An Excel workbook as the text that saving it as CSV would give."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from zoo.errors import ZooError

_HEADER_WITHIN_ROWS, _MOST_COLUMNS = 20, 500


def sheet_as_csv(path: Path, columns: Collection[str], most_bytes: int) -> str:
    """Of the first sheet that names the most `columns`. A formula gives the value that was saved with it."""
    import openpyxl

    def named(sheet: Any) -> int:
        rows = sheet.iter_rows(max_row=_HEADER_WITHIN_ROWS, max_col=_MOST_COLUMNS, values_only=True)
        return len({str(cell).strip().lower() for row in rows for cell in row} & set(columns))

    text = io.StringIO()
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles that it drops
        try:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > most_bytes:
                raise ZooError(
                    f"{path}: unpacked, it is larger than the limit for a table, {most_bytes >> 20} MiB"
                )
            sheet = max(openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets, key=named)
            sheet.reset_dimensions()  # some programs state them wrongly
            csv.writer(text).writerows(map(_shown, row) for row in sheet.iter_rows())
        except ZooError:
            raise
        except Exception as error:  # zip, XML and openpyxl each have their own
            raise ZooError(f"{path} is damaged, or not an Excel workbook ({error})") from error
    return text.getvalue()


def _shown(cell: Any) -> Any:
    """A subject typed as 007 is stored as 7, with a format that puts the zeros back."""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return f"{cell.value:0{len(cell.number_format)}}"
    return (
        cell.value.isoformat().removesuffix("T00:00:00")
        if isinstance(cell.value, datetime.date)
        else cell.value
    )
