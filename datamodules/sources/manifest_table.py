"""The rows of a manifest, however a spreadsheet saved them."""

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from zoo.errors import ZooError, require, warn

from ..cleaning.orientation import AXES, METRES

MAX_TABLE_BYTES = 64 * 2**20

_REQUIRED = ("path", "subject")
_COLUMNS = (*_REQUIRED, "skeleton", "fps", "cohort", "walk", "visit", "label", "start", "end", "up", "units")
_SKELETONS = ("smpl", "smpl22", "h36m17", "kinect_v2", "body25", "coco17", "mediapipe33")
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null")  # only for labels and settings: a subject may be "NA"
_HEADER_WITHIN_LINES = 20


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


def read_table(path: Path) -> list[Row]:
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
    lines = io.StringIO(_text(path), newline="").readlines()
    skipped, delimiter = _find_header(lines)
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    records = {}
    number = skipped
    try:
        for number, raw in enumerate(reader, start=skipped + 1):
            cells = [cell.strip() for cell in raw]
            if not header:
                header = [cell.lower() for cell in cells]
                _check_header(header)
            elif any(cells[len(header) :]):
                raise ZooError(f"more cells than columns; put a value that holds '{delimiter}' in quotes")
            elif any(cells) and [cell.lower() for cell in cells] != header:
                records[number] = dict(zip(header, cells, strict=False))
    except ZooError as problem:
        raise ZooError(f"{path}, row {number}: {problem}") from None
    except csv.Error as problem:
        raise ZooError(f"{path}, row {number + 1}: not valid CSV ({problem}); check its quotes") from None
    return records


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise ZooError(f"{path}: larger than the limit for a manifest, {MAX_TABLE_BYTES >> 20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as problem:
        raise ZooError(f"{path}: cannot read the manifest ({problem.strerror})") from None
    except UnicodeDecodeError:
        raise ZooError(f"{path}: not UTF-8 text; save the manifest as 'CSV UTF-8'") from None


def _find_header(lines: list[str]) -> tuple[int, str]:
    """The line and the delimiter that give the most known columns: a title may stand above the header."""

    def merit(choice: tuple[int, str]) -> tuple[int, int]:
        cells = [cell.strip().strip('"').strip().lower() for cell in lines[choice[0]].split(choice[1])]
        return len(set(cells) & set(_COLUMNS)), sum(map(bool, cells))

    choices = [(line, mark) for line in range(min(len(lines), _HEADER_WITHIN_LINES)) for mark in ",;\t|"]
    return max(choices, key=merit, default=(0, ","))


def _check_header(header: list[str]) -> None:
    """Columns of the user's own are fine, unless one looks like a slip for a column that is absent."""
    own = [name for name in header if name and name not in _COLUMNS]
    for column in _COLUMNS:
        if header.count(column) > 1:
            raise ZooError(f"the column '{column}' appears twice")
        if column in header:
            continue
        slips = difflib.get_close_matches(column, own, cutoff=0.6 if column in _REQUIRED else 0.8)
        slips += [name for name in own if sorted(name) == sorted(column) or name == f"{column}_frame"]
        if slips:
            raise ZooError(f"unknown column '{slips[0]}'; did you mean '{column}'?")
        if column in _REQUIRED:
            raise ZooError(f"there is no column '{column}'; the header must name 'path' and 'subject'")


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
