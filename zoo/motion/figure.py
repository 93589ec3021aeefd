"""A walker's landmarks, smoothed and at one rate, so that a clinic's camera leaves no trace in a measure.

Arrays with an axis of two hold the left side, then the right.
"""

from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, sosfiltfilt

from zoo.motion.skeletons import NAMED, SIDES, SKELETONS

RATE = 60
UP = np.array([0.0, 1, 0])
_NOISY = 0.003  # m of jitter between the ankles; markers have less, and pose estimators more
_LOW_PASS = {False: butter(2, 9, fs=RATE, output="sos"), True: butter(2, 5, fs=RATE, output="sos")}
_LEAST_TRAVEL = 0.5  # m, for the path to say where forward is
_NAMED = SKELETONS[NAMED]


class Figure:
    """From finite `named` joints (T, J, 3) in metres, y up. A picture lies in the plane x = 0."""

    def __init__(self, joints: np.ndarray, fps: float, is_front: bool = False) -> None:
        self.is_front, self.is_flat = is_front, not joints[..., 0].any()
        apart = joints[:, _NAMED.index("left_ankle")] - joints[:, _NAMED.index("right_ankle")]
        jerk = np.abs(np.diff(apart, 3, axis=0))  # walking is smooth, so what is left is the tracker's
        self.noise = float(np.median(jerk, axis=0).max() * 1.48 / 20**0.5) if len(jerk) else 0.0
        self.is_noisy = self.noise > _NOISY
        self.joints = _smoothed(joints, fps, self.is_noisy)

    def __len__(self) -> int:
        return len(self.joints)

    def __getitem__(self, part: str) -> np.ndarray:
        """(T, 3) for a landmark on the midline, and else (T, 2, 3)."""
        if part in _NAMED.joints:
            return self.joints[:, _NAMED.index(part)]
        return self.joints[:, [_NAMED.index(f"{side}_{part}") for side in SIDES]]

    @cached_property
    def facing(self) -> np.ndarray:
        """The body's bearing in each frame (T,), in radians from +z towards +x, unwrapped."""
        left = sum(self[part][:, 0] - self[part][:, 1] for part in ("hip", "shoulder"))
        x, _, z = np.cross(left, UP).T
        return np.zeros(len(self)) if self.is_flat else np.unwrap(np.arctan2(x, z))

    @cached_property
    def forward(self) -> np.ndarray:
        """(T, 3): the way that it faces, less its sway, and any steady twist from the way that it goes."""
        bearing = gaussian_filter1d(self.facing, RATE / 2, mode="reflect")
        x, _, z = np.gradient(self["pelvis"], axis=0).T
        travel = ((z + 1j * x) * np.exp(-1j * bearing)).sum()
        if abs(travel) > _LEAST_TRAVEL and abs(np.angle(travel)) < np.pi / 4:
            bearing = bearing + np.angle(travel)
        return np.column_stack([np.sin(bearing), np.zeros(len(self)), np.cos(bearing)])

    def ahead(self, vectors: np.ndarray) -> np.ndarray:
        """The forward part of (T, 3) or (T, 2, 3)."""
        return np.einsum("t...c,tc->t...", vectors, self.forward)

    def lean(self, bones: np.ndarray) -> np.ndarray:
        """Degrees forward of the vertical, whether they point up or down."""
        return np.degrees(np.arctan2(self.ahead(bones), np.abs(bones[..., 1])))

    def velocity(self, part: str) -> np.ndarray:
        """Forward, in m/s."""
        return self.ahead(np.gradient(self[part], axis=0)) * RATE

    @cached_property
    def progress(self) -> np.ndarray:
        """How far the pelvis has come, (T,)."""
        speed = self.velocity("pelvis")
        return (np.cumsum(speed) - speed / 2) / RATE

    @cached_property
    def lead(self) -> np.ndarray:
        """How far the left foot is ahead of the right, (T,). From the front, how far it is below."""
        apart = self["ankle"][:, 0] - self["ankle"][:, 1]
        return -apart[:, 1] if self.is_front else self.ahead(apart)

    @cached_property
    def leg_length(self) -> float:
        return float(np.quantile(np.linalg.norm(self["hip"] - self["ankle"], axis=-1), 0.9))


def _smoothed(joints: np.ndarray, fps: float, is_noisy: bool) -> np.ndarray:
    if len(joints) < 2:
        joints = joints[[0, 0]]
    if fps > 1.5 * RATE:  # or its jitter would fold down into the gait's own frequencies
        joints = gaussian_filter1d(joints, 0.3 * fps / RATE, axis=0, mode="nearest")
    times = np.arange(max(2, int((len(joints) - 1) / fps * RATE + 1e-3) + 1)) / RATE
    even = CubicSpline(np.arange(len(joints)) / fps, joints)(times)
    return sosfiltfilt(_LOW_PASS[is_noisy], even, axis=0, padlen=min(len(even) - 1, RATE // 2))
