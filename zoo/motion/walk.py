"""One recorded walk, and what a reader hands over."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from zoo.errors import ZooError, warn
from zoo.motion.history import Findings, History

Person = tuple[str, str]
"""A cohort and a subject ID, which together identify a subject."""
Key = tuple[str, str, str]
"""The cohort, subject ID and name of a walk."""


@dataclass(frozen=True, eq=False)
class Walk:
    """One clean walk: finite, C-ordered float32, at its own frame rate.

    It holds one of three things:

    - SMPL parameters (`skeleton == "smpl"`): `pose` (T, 24, 3) axis-angle and `trans` (T, 3), y up;
    - 3D `joints` (T, J, 3) in metres, y up, right-handed;
    - 2D `joints` (T, J, 2): a picture in any unit, y down; from the side, it travels towards +x.

    `label` is a class's name ("2", "antalgic"), or None. `visit` names the occasion within the subject.
    Under `data.subjects=shared`, `home` is the one cohort by which its subject is known in all of them.
    """

    cohort: str
    subject: str
    name: str
    visit: str
    fps: float
    skeleton: str
    label: str | None = None
    joints: np.ndarray | None = field(default=None, repr=False)
    pose: np.ndarray | None = field(default=None, repr=False)
    trans: np.ndarray | None = field(default=None, repr=False)
    findings: Findings = field(default=Findings(), repr=False)
    history: History = field(default=History(), repr=False)
    home: str | None = None

    @property
    def key(self) -> Key:
        return self.cohort, self.subject, self.name

    @property
    def person(self) -> Person:
        return self.home or self.cohort, self.subject

    @property
    def n_frames(self) -> int:
        return len(self._arrays[0])

    @property
    def is_3d(self) -> bool:
        return self.joints is None or self.joints.shape[-1] == 3

    @cached_property
    def digest(self) -> str:
        """Identifies the preprocessed motion, whoever it is filed under."""
        digest = hashlib.sha256(f"{self.skeleton} {self.fps}".encode())
        for array in self._arrays:
            digest.update(array.tobytes())
        if self.findings != Findings():
            digest.update(repr(self.findings).encode())
        return digest.hexdigest()

    @property
    def source_digest(self) -> str:
        """Identifies the recording that it was read from, under any settings."""
        return self.history.recording or self.digest

    @property
    def _arrays(self) -> list[np.ndarray]:
        return [array for array in (self.joints, self.pose, self.trans) if array is not None]

    @property
    def kind(self) -> str:
        """How it was recorded, as in "2D body25" or "3D smpl"."""
        return f"{'3D' if self.is_3d else '2D'} {self.skeleton}" + " from the front" * self.findings.is_front

    @property
    def view(self) -> str:
        return view_of(self.kind)

    @property
    def bouts(self) -> list[slice]:
        """The frames of each stretch of straight walking."""
        return [slice(*ends) for ends in pairwise((0, *self.findings.seams, self.n_frames))]

    def unlabelled(self) -> "Walk":
        blind = replace(self, label=None)
        blind.__dict__["digest"] = self.digest  # the motion is the same, so it need not be hashed again
        return blind


def view_of(kind: str) -> str:
    """Return "3D", "side" or "front" for a `Walk.kind`."""
    return "3D" if kind.startswith("3D") else "front" if kind.endswith("front") else "side"


@dataclass(frozen=True)
class Fold:
    """Labelled walks to train and to test on, and the unlabelled walks that training may also see."""

    name: str
    train: list[Walk]
    test: list[Walk]
    unlabelled: list[Walk]


@dataclass(frozen=True)
class Skipped:
    """A walk that cannot be used, and why."""

    cohort: str
    subject: str
    walk: str
    reason: str

    @property
    def key(self) -> Key:
        return self.cohort, self.subject, self.walk

    def __str__(self) -> str:
        return f"{self.cohort}/{self.subject}/{self.walk}: {self.reason}"


class NothingUsable(ZooError):
    def __init__(self, source: object, found: "Recordings") -> None:
        super().__init__(f"{source}: no walk can be used; the first is {found.skipped[0].reason}")
        self.found = found


@dataclass
class Recordings:
    """What a reader found.

    `official_folds` maps a cohort to the test subjects of each of its published folds.
    `sites` maps a cohort to the cohort whose site it shares, so that they are held out together.
    """

    walks: list[Walk] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    official_folds: dict[str, list[set[str]]] = field(default_factory=dict)
    sites: dict[str, str] = field(default_factory=dict)
    simulated: bool = False
    films: dict[Key, Path] = field(default_factory=dict)
    """The file of each walk that was filmed, usable or not."""
    visits: dict[Key, str] = field(default_factory=dict)
    """The visit of each walk that a manifest or a folder lists, usable or not, in the order of the rows."""
    folder: Path = Path()
    """Where the recordings of a single source are."""
    lacking: set[str] = field(default_factory=set)
    """The manifest's columns that some row leaves to `data.COLUMN=`."""

    @classmethod
    def joined(cls, parts: Iterable["Recordings"]) -> "Recordings":
        whole = cls()
        for part in parts:
            whole.walks += part.walks
            whole.skipped += part.skipped
            whole.official_folds |= part.official_folds
            whole.sites |= part.sites
            whole.films |= part.films
            whole.visits |= part.visits
            whole.lacking |= part.lacking
            whole.simulated |= part.simulated
        return whole

    @property
    def labelled(self) -> list[Walk]:
        return [walk for walk in self.walks if walk.label is not None]

    @property
    def digest(self) -> str:
        """Identifies the labelled walks: their motion, names and labels, in any order."""
        listing = sorted((*walk.key, walk.label, walk.digest) for walk in self.labelled)
        return hashlib.sha256(repr(listing).encode()).hexdigest()

    def warn_of_skipped(self) -> None:
        for skipped in self.skipped:
            warn(f"skipped {skipped}")
