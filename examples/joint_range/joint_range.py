"""An encoder in a package of its own. After `pip install .`, run `zoo fit encoder=joint_range`."""

import torch
from torch import Tensor

import zoo


@zoo.register_encoder
class JointRange(zoo.Encoder):
    """How far each joint swings, forward and up."""

    input = zoo.Input("side_motion", frames=60, fps=30)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """Clips (B, 60, 17, 2) and their valid frames (B, 60) to features (B, 34)."""
        padding = ~mask[:, :, None, None]
        highest = x.masked_fill(padding, -torch.inf).amax(1)
        lowest = x.masked_fill(padding, torch.inf).amin(1)
        return (highest - lowest).flatten(1)
