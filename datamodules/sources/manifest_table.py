"""The rows of a manifest, however people typed them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from zoo.errors import ZooError, require, warn
from zoo.files.tables import read_table

from ..cleaning.orientation import AXES, METRES

_REQUIRED = ("path", "subject")
_COLUMNS = (*_REQUIRED, "skeleton", "fps", "cohort", "walk", "visit", "label", "start", "end", "up", "units")
_SKELETONS = ("smpl", "smpl22", "h36m17", "kinect_v2", "body25", "coco17", "mediapipe33")
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null")  # only for labels and settings: a subject may be "NA"


@dataclass(frozen=True)
class Row:
    """One walk. `number` is its row in a spreadsheet; it spans the frames `start` to `end - 1`."""

    number: int
    path: str
    cohort: str
    subject: str
    walk: str
    visit: str
    label: str | None
    skeleton: str | None
    fps: float | None
    start: int | None
    end: int | None
    up: str | None
    units: str


def read_rows(path: Path) -> list[Row]:
    records = _records(path)
    has_cohorts = any(cells.get("cohort") for cells in records.values())
    default_cohort = "" if has_cohorts else path.resolve().parent.name or "manifest"
    rows: dict[tuple[str, str, str], Row] = {}
    for number, cells in records.items():
        try:
            row = _row(number, dict.fromkeys(_COLUMNS, "") | cells, default_cohort)
            first = rows.setdefault((row.cohort, row.subject, row.walk), row)
            if first is not row:
                raise ZooError(f"{row.subject} already has a walk '{row.walk}', in row {first.number}")
        except ZooError as problem:
            raise ZooError(f"{path}, row {number}: {problem}") from None
    if not rows:
        raise ZooError(f"{path}: it lists no walks")
    for column in ("cohort", "subject", "label"):
        _warn_of_case(path, column, (getattr(row, column) or "" for row in rows.values()))
    return list(rows.values())


def _records(path: Path) -> dict[int, dict[str, str]]:
    """The cells of each row that has any, by row number and column."""
    table = read_table(path, "manifest", _COLUMNS)
    if len(table.columns) and (fault := _fault_of_header([name.lower() for name in table.columns])):
        raise ZooError(f"{path}, row {table.index.name}: {fault}")
    return table[table.columns.intersection(_COLUMNS)].to_dict("index")


def _fault_of_header(header: list[str]) -> str | None:
    """Columns of the user's own are fine, unless one looks like a slip for a column that is absent."""
    own = [name for name in header if name and name not in _COLUMNS]
    for column in _COLUMNS:
        if column in header:
            continue
        slips = difflib.get_close_matches(column, own, cutoff=0.6 if column in _REQUIRED else 0.8)
        slips += [name for name in own if sorted(name) == sorted(column) or name == f"{column}_frame"]
        if slips:
            return f"unknown column '{slips[0]}'; did you mean '{column}'?"
        if column in _REQUIRED:
            return f"there is no column '{column}'; the header must name 'path' and 'subject'"
    return None


def _row(number: int, cells: dict[str, str], default_cohort: str) -> Row:
    cells["cohort"] = cells["cohort"] or default_cohort
    for column in (*_REQUIRED, "cohort"):
        if not cells[column]:
            raise ZooError(f"its {column} is empty")
    given = {column: text for column, text in cells.items() if text.lower() not in _NO_VALUE}
    path = PurePosixPath(cells["path"].replace("\\", "/"))
    start, end = _frame("start", given.get("start")), _frame("end", given.get("end"))
    if end is not None and end <= (start or 0):
        raise ZooError(f"end ({end}) must come after start ({start or 0})")
    span = "" if start is None and end is None else f"_{start or 0}-{end or 'end'}"
    walk = _name(cells["walk"]) or re.sub(r"\.np[yz]$", "", str(path)) + span
    return Row(
        number=number,
        path=str(path),
        cohort=_name(cells["cohort"]),
        subject=_name(cells["subject"]),
        walk=walk,
        visit=_name(cells["visit"]) or walk,
        label=_label(given["label"]) if "label" in given else None,
        skeleton=_choice("skeleton", given.get("skeleton"), _SKELETONS),
        fps=_number("fps", given["fps"]) if "fps" in given else None,
        start=start,
        end=end,
        up=_choice("up axis", given.get("up"), AXES),
        units=_choice("units", given.get("units"), METRES) or "m",
    )


def _name(text: str) -> str:
    """A column of numbers may have been saved as 2.0; 007 and 1.10 stay as they are."""
    return re.sub(r"^(0|-?[1-9]\d*)[.,]0{1,2}$", r"\1", unicodedata.normalize("NFC", text))


def _label(text: str) -> str:
    whole = re.fullmatch(r"([+-]?\d{1,9})([.,]0*)?", text)
    return str(int(whole[1])) if whole else _name(text)


def _choice(kind: str, text: str | None, choices: Iterable[str]) -> str | None:
    if text is None:
        return None
    choice = text.lower().removeprefix("+").replace("−", "-")
    require(kind, choice, choices)
    return choice


def _number(column: str, text: str) -> float:
    if not re.fullmatch(r"[+-]?\d+([.,]\d*)?([eE][+-]?\d{1,2})?", text):
        raise ZooError(f"{column} is '{text}', which is not a plain number")
    return float(text.replace(",", "."))


def _frame(column: str, text: str | None) -> int | None:
    if text is None:
        return None
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise ZooError(f"{column} is '{text}', which is ambiguous; write frames without separators")
    frame = _number(column, text)
    if frame < 0 or not frame.is_integer():
        raise ZooError(f"{column} is '{text}', but it counts whole frames from 0")
    return int(frame)


def _warn_of_case(path: Path, column: str, names: Iterable[str]) -> None:
    """'p01' and 'P01' are two people, who could land on both sides of a fold."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        first = spellings.setdefault(name.casefold(), name)
        if first != name:
            warn(f"{path}: '{first}' and '{name}' differ only in case, and count as two {column}s")
