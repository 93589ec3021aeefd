"""What every deep model must beat: encoders that have learned nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from zoo.encoder import MEASURES, Encoder, Input, masked_mean
from zoo.encoding.measures import OF_MEASURES, WHOLE_WALK
from zoo.errors import ZooError
from zoo.motion.gait_parameters import FPS, measure, speed, trunk_length
from zoo.motion.units import CURVES, FORMAT_1_UNITS, PHASES, UNITS
from zoo.registry import register_encoder

SLOWEST = 0.01  # trunk lengths a second; standing still has no logarithm
TRUNK, LEG, GRAVITY = -2, -1, 9.81
# A few steps say too little of these: two walks of one person do not agree on them.
UNRELIABLE = ("double_support_variability", "double_support_asymmetry", "step_width_variability")
RELIABLE = [name for name in UNITS if name not in UNRELIABLE]


class _Measuring(Encoder):
    """`encoder=` gives it `measures`. Given `joints`, it measures them as the models of format 1 did."""

    def __init__(self, representation: str = "joints") -> None:
        super().__init__()
        self.is_measured = self.has_gaps = representation == MEASURES
        self.input = OF_MEASURES if self.is_measured else replace(WHOLE_WALK, representation=representation)
        if not self.is_measured and self.input.frame_shape != WHOLE_WALK.frame_shape:
            raise ZooError(f"gait is measured from measures or from 17 × 3 joints, not from {representation}")


@register_encoder
class GaitSpeed(_Measuring):
    """The logarithm of speed in trunk lengths a second, which a video gives as well as 3D does."""

    feature_names = ("log_speed",)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        if self.is_measured:
            return (x[:, :, list(UNITS).index("speed")] / x[:, :, TRUNK]).clamp_min(SLOWEST).log()
        speeds = [[speed(walk, FPS) / max(trunk_length(walk), 1e-9)] for walk in _walks(x, mask)]
        return x.new_tensor(speeds).clamp_min(SLOWEST).log()


@register_encoder
class GaitParameters(_Measuring):
    """A gait laboratory's measures. One that is empty is estimated from the others."""

    def __init__(self, representation: str = "joints") -> None:
        super().__init__(representation)
        self.feature_names = tuple(RELIABLE if self.is_measured else FORMAT_1_UNITS)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        if self.is_measured:
            return x[:, 0, [list(UNITS).index(name) for name in RELIABLE]]
        return x.new_tensor([list(measure(walk, FPS).values()) for walk in _walks(x, mask)]).nan_to_num()


@register_encoder
class GaitRatios(Encoder):
    """The same measures without dimensions (Hof, 1996), so that body size and a picture's scale drop out.

    Left and right are averaged, as a side view often hides one; their asymmetry stays.
    """

    input, has_gaps = OF_MEASURES, True
    feature_names = tuple(
        name.removeprefix("left_") for name in RELIABLE if not name.startswith(("right_", "step_count"))
    )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        leg = x[:, 0, LEG]
        time = (leg / GRAVITY).sqrt()
        scales = {
            "m": leg,
            "s": time,
            "m/s": leg / time,
            "steps/min": 60 / time,
            "m/(steps/min)": leg * time / 60,
        }
        ratios = []
        for name in self.feature_names:
            sides = [name] if name in UNITS else [f"left_{name}", f"right_{name}"]
            ratios.append(
                x[:, 0, [*map(list(UNITS).index, sides)]].nanmean(1) / scales.get(UNITS[sides[0]], 1)
            )
        return torch.stack(ratios, dim=1)


@register_encoder
class GaitCurves(Encoder):
    """The joints' curves over a usual stride."""

    input, has_gaps = Input("stride_curves", frames=None, fps=None), True
    feature_names = tuple(
        f"{name}_curve@{100 * phase // PHASES}%" for name in CURVES for phase in range(PHASES)
    )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x.flatten(1)


@register_encoder
class Spd(Encoder):
    """The covariance of the joints' paths, in the log-Euclidean tangent space: (B, 595)."""

    input = Input("side_motion", frames=None)

    def __init__(self, ridge: float = 1e-5) -> None:
        super().__init__()
        if not ridge > 0:
            raise ZooError(f"encoder.ridge must be above 0, not {ridge}")
        self.ridge = ridge

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        paths, mask = x.flatten(2).cpu().double(), mask.cpu()  # Apple's GPUs have no float64
        centred = (paths - masked_mean(paths, mask)[:, None]) * mask[..., None]
        values, vectors = torch.linalg.eigh(centred.mT @ centred / mask.sum(1)[:, None, None])
        logarithm = (vectors * (values.clamp_min(0) + self.ridge).log()[:, None]) @ vectors.mT
        rows, columns = torch.triu_indices(*logarithm.shape[1:])
        # An entry off the diagonal stands for two, so distances between vectors are those between matrices.
        return (
            (logarithm[:, rows, columns] * torch.where(rows == columns, 1, 2**0.5)).to(x.dtype).to(x.device)
        )


def _walks(x: Tensor, mask: Tensor) -> Iterator[np.ndarray]:
    return (clip[valid].numpy(force=True) for clip, valid in zip(x, mask, strict=True))
