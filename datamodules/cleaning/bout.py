"""A stretch of finite joints on its way to being part of a Walk."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from zoo.motion.figure import RATE, Figure
from zoo.motion.skeletons import NAMED, convert
from zoo.motion.steps import Swing, swings_of

_CARRIED = (0.25, 1.5)  # of what one foot gains on the other; a half, in plain walking


@dataclass(frozen=True)
class Bout:
    """`joints` (T, J, 3) in metres, y up, from the tick `first`. A picture lies in the plane x = 0.

    `turn` (3, 3) is all that has been done to the directions of its bones.
    """

    joints: np.ndarray
    skeleton: str
    fps: float
    first: int
    is_front: bool = False
    turn: np.ndarray = field(default_factory=lambda: np.eye(3))

    def __len__(self) -> int:
        return len(self.joints)

    @cached_property
    def figure(self) -> Figure:
        return Figure(convert(self.joints, self.skeleton, NAMED), self.fps, self.is_front)

    @cached_property
    def swings(self) -> list[Swing]:
        return swings_of(self.figure)

    @cached_property
    def steps(self) -> list[Swing]:
        """The swings that carry the body along by about their length, as shifting one's feet does not."""
        lead, progress = self.figure.lead, self.figure.progress

        def carries(swing: Swing) -> bool:
            length = abs(lead[swing.end] - lead[swing.start])
            return _CARRIED[0] * length < progress[swing.end] - progress[swing.start] < _CARRIED[1] * length

        return [swing for swing in self.swings if self.is_front or carries(swing)]

    @property
    def seconds(self) -> tuple[float, float]:
        """Its start and end in the file."""
        return self.first / self.fps, (self.first + len(self)) / self.fps

    def part(self, frames: slice) -> "Bout":
        """`frames` are its figure's."""
        start, end = round(frames.start * self.fps / RATE), round(frames.stop * self.fps / RATE)
        if frames.stop >= len(self.figure):
            end = len(self)
        return (
            self
            if (start, end) == (0, len(self))
            else replace(self, joints=self.joints[start:end], first=self.first + start)
        )

    def turned(self, turn: np.ndarray, about: np.ndarray | None = None) -> "Bout":
        about = np.zeros(3) if about is None else about
        return replace(self, joints=(self.joints - about) @ turn.T + about, turn=turn @ self.turn)

    def moved(self, shift: np.ndarray) -> "Bout":
        """By (3,), or by (T, 3) in each frame."""
        return replace(self, joints=self.joints + shift[..., None, :])
