"""What cleaning found in a recording, and what it did."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

STANDARD_TRUNK = 0.5  # m; a video has no scale, so its walker is given an ordinary trunk

Doubt = Literal["distances", "angles", "upright"]
"""What may be unknowable: lengths along the walk; angles in its plane; angles to the vertical."""


@dataclass(frozen=True)
class Findings:
    """What measures and clips depend on, beside the joints.

    `seams` are the frames at which a further straight bout starts. `trunk` is the length in metres that a
    video's walker is given. `absent` joints were seen too seldom to be measured. `missing_part` is one that
    neither side shows, and that a plain body stands in for.
    """

    seams: tuple[int, ...] = ()
    is_front: bool = False
    trunk: float = STANDARD_TRUNK
    absent: tuple[str, ...] = ()
    doubts: tuple[tuple[Doubt, str], ...] = ()
    missing_part: str | None = None


class Remark(NamedTuple):
    step: str
    text: str


class Span(NamedTuple):
    """Seconds from the file's first frame, and "walking" or why they were cut."""

    start: float
    end: float
    what: str


class Trace(NamedTuple):
    """A tracked person's `places` (N,) across the picture or the room, at some `times` (N,)."""

    person: int
    is_chosen: bool
    times: np.ndarray
    places: np.ndarray


@dataclass(frozen=True)
class History:
    """No feature depends on it. `poses` (K, J, 2) are `named` joints, y down, at `pose_times` (K,)."""

    remarks: tuple[Remark, ...] = ()
    warnings: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    traces: tuple[Trace, ...] = ()
    pose_times: np.ndarray | None = None
    poses: np.ndarray | None = None
    swing: float | None = None
    """The seconds that a leg's swing usually takes, by which a cohort's frame rate is checked."""
    estimator: str | None = None
    missing: float = 0.0
    """The share of the legs' joints that were not seen, and are filled in."""
    rows: np.ndarray | tuple[()] = ()
    """The walker's, among the sightings in the file."""
    frame_digests: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """Of the walker's raw numbers; see `zoo.motion.raw_frames`."""
    recording: str | None = None
    """A digest of the raw numbers of the whole file, which no setting changes."""

    @property
    def starts(self) -> list[float]:
        """Of each bout."""
        return [span.start for span in self.spans if span.what == "walking"] or [0.0]
