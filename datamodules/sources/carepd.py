"""CARE-PD's pickles, from a folder or from Hugging Face, and any dictionary of their layout."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import UnusableWalk, ZooError, require, warn
from zoo.files.download import fetch, location
from zoo.files.remote import Remote
from zoo.files.unpickle import load_pickle
from zoo.motion.body import BuiltinBody
from zoo.motion.history import History
from zoo.motion.raw_frames import pose_digests
from zoo.motion.walk import Recordings, Skipped, Walk

from ..cleaning.smpl_records import smpl_walk, upright

LABELLED = {
    "3DGait": "sha256:c765e5612b5b1993ef7cd71d0e93211c7a416c7557faef5de0c837dfd511acfc",
    "BMCLab": "sha256:d3af967a35b523682d7b5039dc5c11344e56416652e112753b92de142288ed80",
    "PD-GaM": "sha256:c85b6363443e5a202206dd669f14f0152bb91ec92e11c54b6ac951f7fd862402",
    "T-SDU-PD": "sha256:ff5b30d82d3496909d4c6ef2769861a4c18889b8ea260a0ab2795f8efc3673c9",
}
COHORTS = (*LABELLED, "DNE", "E-LC", "KUL-DT-T", "T-LTC", "T-SDU")
SITES = {"T-SDU": "T-SDU-PD"}

_DATASET = "hf://datasets/vida-adl/CARE-PD@d53fe929aaacbd6822bcad5ef2b1d215401800b7"
_CANONICAL_FOLDER = "Canonicalized_SMPL_pickles"
_FOLDS_FOLDER = "folds/UPDRS_Datasets"
_FOLDS_FILE = "{}_6fold_participants.pkl"


def read_carepd(
    path: str | Path | None = None, cohorts: Iterable[str] | None = None, with_unlabelled: bool = False
) -> Recordings:
    """The cohorts in the folder or `.pkl` at `path`. Only without a path is anything downloaded."""
    if path is None:
        files, folds = _download(cohorts, with_unlabelled)
    else:
        files, folds = _find(Path(path).expanduser(), cohorts)
    recordings = Recordings.joined(_read_file(cohort, file) for cohort, file in files.items())
    recordings.official_folds = {cohort: _read_folds(file) for cohort, file in folds.items()}
    recordings.sites = dict(SITES)
    return recordings


def fetch_carepd(cohorts: Iterable[str] | None = None, with_unlabelled: bool = False) -> list[Path]:
    """Download `cohorts` (by default the labelled four). Returns their files, then those of their folds."""
    files, folds = _download(cohorts, with_unlabelled)
    return [*files.values(), *folds.values()]


def read_cohort(cohort: str, content: Any, source: str) -> Recordings:
    """The walks of `{subject: {walk: record}}`. `source` names it in errors."""
    _check_layout(content, source)
    recordings = Recordings()
    for subject, walks in content.items():
        for name, record in walks.items():
            try:
                recordings.walks.append(_walk(cohort, str(subject), str(name), record))
            except UnusableWalk as reason:
                recordings.skipped.append(Skipped(cohort, str(subject), str(name), str(reason)))
    return recordings


def _check_layout(content: Any, source: str) -> None:
    wrong = f"{source} is not laid out as {{subject: {{walk: record}}}}"
    if not isinstance(content, Mapping):
        raise ZooError(f"{wrong}: it is of type {type(content).__name__}")
    for subject, walks in content.items():
        if not isinstance(walks, Mapping):
            raise ZooError(f"{wrong}: '{subject}' holds a value of type {type(walks).__name__}")
    records = [record for walks in content.values() for record in walks.values()]
    if records and not any(isinstance(record, Mapping) for record in records):
        raise ZooError(f"{wrong}: it has one level too few")
    fields = [field for record in records if isinstance(record, Mapping) for field in record.values()]
    if fields and all(isinstance(field, Mapping) for field in fields):
        raise ZooError(f"{wrong}: it has one level too many")
    for keys in (content, *content.values()):
        for name, count in Counter(map(str, keys)).items():
            if count > 1:
                raise ZooError(f"{source} has the key '{name}' twice, as a number and as text")


def _walk(cohort: str, subject: str, name: str, record: Any) -> Walk:
    if not isinstance(record, Mapping):
        raise UnusableWalk(f"its record is of type {type(record).__name__}, not a dictionary")
    walk = smpl_walk(
        cohort=cohort,
        subject=subject,
        name=name,
        visit=_visit(cohort, name, record.get("medication")),
        label=_label(record.get("UPDRS_GAIT")),
        fps=record.get("fps"),
        pose=record.get("pose"),
        trans=record.get("trans"),
    )
    return replace(walk, history=History(frame_digests=pose_digests(np.asarray(walk.pose))))


def _visit(cohort: str, name: str, medication: Any) -> str:
    """The occasion on which one grade was given."""
    if cohort == "PD-GaM":
        return name.partition("_wid")[0]
    if cohort == "BMCLab":
        if state := re.search("_(on|off)_", name.lower()):
            return state[1]
        if isinstance(medication, str) and medication.strip():
            return medication.strip().lower()
    return name


def _label(value: Any) -> str | None:
    if value is None:
        return None
    try:
        grade = float(np.asarray(value).item())
        if np.isnan(grade):  # how a table of grades leaves one out
            return None
        if grade.is_integer():
            return str(int(grade))
    except (TypeError, ValueError):
        pass
    raise UnusableWalk(f"its UPDRS_GAIT is {value!r:.40}, not a whole number")


def _read_file(cohort: str, path: Path) -> Recordings:
    recordings = read_cohort(cohort, load_pickle(path), str(path))
    if not recordings.walks and not recordings.skipped:
        raise ZooError(f"{path} holds no walks")
    if path.stem in COHORTS:
        body = BuiltinBody()
        recordings.walks = [upright(walk, body) for walk in recordings.walks]
        warn(
            f"{path} is named like an original CARE-PD file, whose walks are not aligned. They are turned "
            f"upright, but a camera's tilt stays; use {cohort}_canonical.pkl to compare scores"
        )
    return recordings


def _read_folds(path: Path) -> list[set[str]]:
    """The test subjects of each fold."""
    folds = load_pickle(path)
    try:
        return [set(map(str, folds[number]["eval"])) for number in sorted(folds.keys(), key=int)]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ZooError(f"{path} is not laid out as {{fold: {{'train': [...], 'eval': [...]}}}}") from None


def _chosen(cohorts: Iterable[str]) -> list[str]:
    """In the dataset's order, each once."""
    listed = cohorts.split(",") if isinstance(cohorts, str) else cohorts
    names = [str(name).strip() for name in listed]
    if not names:
        raise ZooError(f"data.cohorts is empty; choose from: {', '.join(COHORTS)}")
    for name in names:
        require("CARE-PD cohort", name, COHORTS)
    return [cohort for cohort in COHORTS if cohort in names]


def _find(path: Path, cohorts: Iterable[str] | None) -> tuple[dict[str, Path], dict[str, Path]]:
    """Each cohort's file, and each cohort's file of folds, under `path`."""
    wanted = None if cohorts is None else _chosen(cohorts)
    if path.is_file():
        folder, files = path.parent, {path.stem.removesuffix("_canonical"): path}
        searched = f"{path} is a file of one cohort"
    else:
        folder, folders = path, [path, path / _CANONICAL_FOLDER]
        files = _first_files(wanted or COHORTS, ["{}_canonical.pkl", "{}.pkl"], folders)
        searched = f"looked for names like {(wanted or COHORTS)[0]}_canonical.pkl there and in {folders[1]}"
    missing = [cohort for cohort in wanted or () if cohort not in files]
    if missing or not files:
        raise ZooError(
            f"found no CARE-PD pickle{' of ' + ', '.join(missing) if missing else ''} in {path} "
            f"({searched if path.exists() else 'no such file or folder'}). Set data.path to the folder that "
            "holds the pickles, or leave data.path out to download them"
        )
    root = folder.absolute().parent if folder.absolute().name == _CANONICAL_FOLDER else folder
    return files, _first_files(files, [_FOLDS_FILE], [root / _FOLDS_FOLDER, folder])


def _first_files(cohorts: Iterable[str], patterns: list[str], folders: list[Path]) -> dict[str, Path]:
    """For each cohort that has one, the file of the earliest pattern."""
    found: dict[str, Path] = {}
    for cohort in cohorts:
        for path in (folder / pattern.format(cohort) for pattern in patterns for folder in folders):
            if path.is_file():
                found.setdefault(cohort, path)
    return found


def _download(
    cohorts: Iterable[str] | None, with_unlabelled: bool
) -> tuple[dict[str, Path], dict[str, Path]]:
    """Each cohort's file, and the files of folds that can be had."""
    usual = COHORTS if with_unlabelled else LABELLED
    names = _chosen(usual if cohorts is None else cohorts)
    try:
        files = {
            name: fetch(_remote(_CANONICAL_FOLDER, f"{name}_canonical.pkl", LABELLED.get(name)))
            for name in names
        }
    except ZooError as error:
        raise ZooError(f"{error}. If you have CARE-PD already, set data.path to its folder") from error
    folds = {name: _remote(_FOLDS_FOLDER, _FOLDS_FILE.format(name)) for name in names if name in LABELLED}
    try:
        for remote in folds.values():
            fetch(remote)
    except ZooError as error:  # the rest would fail in the same way, each after its own wait
        warn(f"without the official folds, kfold and mida use stratified ones: {error}")
    return files, {name: location(remote) for name, remote in folds.items() if location(remote).is_file()}


def _remote(folder: str, filename: str, digest: str | None = None) -> Remote:
    return Remote(f"carepd/{filename}", f"{_DATASET}/{folder}/{filename}", digest)
