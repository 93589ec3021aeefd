"""From a data setting, or a path, to recordings."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zoo.config.sections import NO_COLUMNS, Columns, Data
from zoo.encoding.data import refuse_unused_columns
from zoo.errors import ZooError, warn
from zoo.motion.body import Body
from zoo.motion.subjects import name_key, with_one_spelling, with_shared_subjects
from zoo.motion.walk import Recordings

from ..cleaning.plausibility import warn_of_odd_cohorts
from ..readers.smpl_files import is_wham
from .carepd import COHORTS, read_carepd, read_cohort
from .demo import read_demo
from .manifest import manifest_at, read_manifest


def read_configured(data: Data, body: Body, with_unlabelled: bool = False) -> Recordings:
    """The source that `data=` names, joined by the cohorts of `data.extra`.

    `with_unlabelled` says that the method learns from unlabelled walks, so CARE-PD's are downloaded too.
    """
    if data.name == "demo":
        recordings = read_demo(data.walks, data.seed, data.seconds)
    elif data.name == "carepd":
        recordings = read_carepd(data.path, data.cohorts, with_unlabelled)
    else:
        recordings = read_manifest(data.path, body, data)
    if data.extra is not None:
        extra = read_manifest(data.extra, body, data)
        known = {name_key(walk.cohort) for walk in recordings.walks}
        if shared := sorted({walk.cohort for walk in extra.walks if name_key(walk.cohort) in known}):
            raise ZooError(
                f"{data.extra}: the cohort '{shared[0]}' is already in the data; "
                "give it another name in the cohort column"
            )
        recordings = with_one_spelling(Recordings.joined([recordings, extra]))
    refuse_unused_columns(recordings, data)
    _warn_of_lost_cohorts(recordings)
    warn_of_odd_cohorts(recordings.walks)
    return with_shared_subjects(recordings) if data.subjects == "shared" else recordings


def read_source(
    source: Mapping[Any, Any] | str | os.PathLike[str],
    body: Body,
    defaults: Columns = NO_COLUMNS,
    format_1: bool = False,
) -> Recordings:
    if isinstance(source, Mapping):
        return read_cohort("input", dict(source), "the data given")
    path = Path(source).expanduser()
    if not path.exists():
        raise ZooError(f"{path}: no such file or folder")
    if _is_carepd(path):
        return read_carepd(str(path))
    return read_manifest(path, body, defaults, format_1)


def _is_carepd(path: Path) -> bool:
    """WHAM's files are pickles too, and are known by joblib's mark in them."""
    if not path.is_dir():
        return path.suffix == ".pkl" and not is_wham(path)
    return manifest_at(path) is None and any(
        file.stem.removesuffix("_canonical") in COHORTS
        for pattern in ("*.pkl", "Canon*/*.pkl")
        for file in path.glob(pattern)
    )


def _warn_of_lost_cohorts(recordings: Recordings) -> None:
    """The protocol would go on with one cohort fewer, or turn into another protocol."""
    read = {walk.cohort for walk in recordings.walks}
    for cohort, count in Counter(skipped.cohort for skipped in recordings.skipped).items():
        if cohort not in read:
            warn(f"the cohort {cohort} is left out: all its {count} walks were skipped")
