"""A user's own recordings: listed in a manifest, or named one by one or by their folder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from zoo.config.sections import NO_COLUMNS, Columns
from zoo.errors import UnusableWalk, ZooError, warn
from zoo.files.console import progress, say
from zoo.motion.body import Body
from zoo.motion.skeletons import SKELETONS
from zoo.motion.subjects import with_one_spelling
from zoo.motion.walk import NothingUsable, Recordings, Skipped, Walk

from ..cleaning.declared import Declared, Undeclared
from ..cleaning.pipeline import cleaned
from ..readers import video
from ..readers.formats import READERS, read_recording
from ..readers.openpose import is_openpose
from ..readers.recording import NoRecording, Recording
from ..readers.wide_csv import is_wide_csv
from .manifest_table import Row, read_rows, rows_of

MANIFESTS = ("walks.csv", "walks.xlsx")


class Listing(NamedTuple):
    """What was asked for, where its recordings are, and the manifest if there is one."""

    path: Path
    folder: Path
    table: Path | None


def read_manifest(
    path: str | Path,
    body: Body,
    defaults: Columns = NO_COLUMNS,
    format_1: bool = False,
) -> Recordings:
    """`path` is a manifest, a recording, or a folder that holds either. See `cleaned` for `format_1`."""
    path = Path(path).expanduser()
    table = manifest_at(path)
    folder = (
        path
        if table is None and path.is_dir() and not is_openpose(path)
        else (table or path.absolute()).parent
    )
    rows = read_rows(table, defaults) if table else _unlisted(path, folder, defaults)
    return read_listed(
        rows, lambda row: read_recording(folder / row.path), Listing(path, folder, table), body, format_1
    )


def read_listed(
    rows: Sequence[Row], read: Callable[[Row], Recording], listing: Listing, body: Body, format_1: bool
) -> Recordings:
    path, folder, table = listing
    recordings, others = Recordings(folder=folder.resolve(), lacking=set() if table else {"subject"}), []
    with progress("Reading recordings", len(rows), after_seconds=2) as advance:
        for row in rows:
            recordings.visits[row.cohort, row.subject, row.walk] = row.visit
            recordings.lacking |= row.lacking
            if (file := folder / row.path).suffix.lower() in video.SUFFIXES:
                recordings.films[row.cohort, row.subject, row.walk] = file
            try:
                recordings.walks.append(_walk(row, read(row), body, format_1))
            except UnusableWalk as problem:
                reason = _explained(problem, row, table)
                if isinstance(problem, NoRecording) and folder == path and not table:
                    others.append(row.path)
                    del recordings.visits[row.cohort, row.subject, row.walk]
                else:
                    recordings.skipped.append(
                        Skipped(row.cohort, row.subject, row.walk, f"{row.path}: {reason}")
                    )
            advance(1)
    if others:
        say(f"Not recordings, and left alone: {', '.join(others[:5])}{', ...' * (len(others) > 5)}")
    if not recordings.walks and not recordings.skipped:
        raise ZooError(f"{path} has no {' or '.join(MANIFESTS)}, and no recording ({', '.join(READERS)})")
    if not recordings.walks:
        raise NothingUsable(table or path, recordings)
    return with_one_spelling(recordings)


def manifest_at(path: Path) -> Path | None:
    """Any file that is no recording is taken for one."""
    if path.is_dir():
        return next((path / name for name in MANIFESTS if (path / name).exists()), None)
    is_table = path.suffix.lower() in (".csv", ".tsv") and not (path.is_file() and is_wide_csv(path))
    return path if is_table or path.suffix.lower() not in READERS else None


def recordings_in(folder: Path) -> Iterator[Path]:
    """At any depth, but for what is hidden, and the zoo's own runs."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")):
            continue
        if not path.is_dir():
            yield from [path] * (path.suffix.lower() in READERS)
        elif is_openpose(path):
            yield path
        elif not path.is_symlink() and not (path / "result.json").exists():
            yield from recordings_in(path)


def _unlisted(path: Path, folder: Path, defaults: Columns) -> Sequence[Row]:
    """Each is a person of its own."""
    if not path.exists():
        raise ZooError(f"{path}: no such file or folder")
    paths = (
        [file.relative_to(folder) for file in recordings_in(folder)]
        if folder == path
        else [Path(path.absolute().name)]
    )
    records = {
        number: {"path": file.as_posix()}
        | ({} if defaults.subject is not None else {"subject": _subject(file)})
        for number, file in enumerate(paths, 1)
    }
    return rows_of(records, folder / "recordings", defaults)


def _subject(file: Path) -> str:
    return (file.with_suffix("") if file.suffix.lower() in READERS else file).as_posix()


def _explained(problem: UnusableWalk, row: Row, table: Path | None) -> str:
    if not isinstance(problem, Undeclared):
        return str(problem)
    settings = " ".join(f"data.{column}=" for column in problem.columns)
    advice = f"{problem}; {'fill in that column, or ' * bool(table)}give {settings}"
    if table and problem.columns[0] in ("fps", "skeleton"):
        raise ZooError(f"{table}, row {row.number}: {advice} for {row.path}")
    return advice


def _walk(row: Row, recording: Recording, body: Body, format_1: bool) -> Walk:
    blank = Walk(row.cohort, row.subject, row.walk, row.visit, 0, "", row.label)
    walk, usual = cleaned(recording, _with_fallback(row, recording), blank, body, format_1), row.fallback.fps
    if row.declared.fps is None and recording.fps and usual and abs(usual / recording.fps - 1) > 0.02:
        text = f"{row.path} has its own fps, {recording.fps:g}, which is used in place of data.fps={usual:g}"
        warn(text)
        return replace(walk, history=replace(walk.history, warnings=(*walk.history.warnings, text)))
    return walk


def _with_fallback(row: Row, recording: Recording) -> Declared:
    """A setting for all the files yields to what one of them says of itself."""
    own, usual = row.declared, row.fallback
    if not (own.skeleton or own.names) and _fits(usual, recording):
        own = replace(own, skeleton=usual.skeleton, names=usual.names)
    is_flat = recording.is_3d is False or (
        recording.points is not None and recording.points.shape[2:] == (2,)
    )
    return replace(
        own,
        fps=own.fps if own.fps is not None or recording.fps else usual.fps,
        up=own.up or (None if is_flat or recording.finds_scale else usual.up),
        units=own.units or (None if recording.units else usual.units),
        width=own.width or (None if recording.size else usual.width),
        height=own.height or (None if recording.size else usual.height),
    )


def _fits(usual: Declared, recording: Recording) -> bool:
    """Whether a skeleton for all the files can be this one's, which may know its own."""
    if recording.points is None:
        return False
    if recording.points.ndim != 3 or not (recording.skeleton or recording.names):
        return True
    joints = usual.names or (SKELETONS[usual.skeleton].joints if usual.skeleton in SKELETONS else ())
    return len(joints) == recording.points.shape[1]
