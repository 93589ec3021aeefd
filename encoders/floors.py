"""What every deep model must beat: encoders that have learned nothing."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from zoo.encoder import Encoder, Input, masked_mean
from zoo.encoding.measures import WHOLE_WALK
from zoo.errors import ZooError
from zoo.motion.gait_parameters import FPS, UNITS, measure, speed, trunk_length
from zoo.registry import register_encoder

SLOWEST = 0.01  # trunk lengths a second; standing still has no logarithm


@register_encoder
class GaitSpeed(Encoder):
    """The logarithm of speed in trunk lengths a second, which a video gives as well as 3D does."""

    input = WHOLE_WALK
    feature_names = ("log_speed",)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        speeds = [[speed(walk, FPS) / max(trunk_length(walk), 1e-9)] for walk in _walks(x, mask)]
        return x.new_tensor(speeds).clamp_min(SLOWEST).log()


@register_encoder
class GaitParameters(Encoder):
    """A gait laboratory's measures. One that a walk has too few steps for is 0."""

    input = WHOLE_WALK
    feature_names = tuple(UNITS)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x.new_tensor([list(measure(walk, FPS).values()) for walk in _walks(x, mask)]).nan_to_num()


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
