"""Layers that several encoders share. Tokens are (B, T, J, C): clips, frames, joints, channels."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

SequenceMap = Callable[[Tensor], Tensor]
"""Maps N sequences of L tokens, (N, L, C), to the same shape."""


def spatially(block: SequenceMap, tokens: Tensor) -> Tensor:
    """Apply `block` among the joints of each frame."""
    return block(tokens.flatten(0, 1).contiguous()).unflatten(0, tokens.shape[:2])


def temporally(block: SequenceMap, tokens: Tensor) -> Tensor:
    """Apply `block` among the frames of each joint."""
    return spatially(block, tokens.transpose(1, 2)).transpose(1, 2)


class Gate(nn.Linear):
    """Blends two streams, token by token, by the softmax of two logits that are read from both."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, 2)

    def blend(self, a: Tensor, b: Tensor) -> Tensor:
        # A softmax of two logits is the sigmoid of their difference, which spares joining the streams.
        from_a, from_b = (self.weight[0] - self.weight[1]).chunk(2)
        lead = (a * from_a).addcmul_(b, from_b).sum(-1, keepdim=True) + (self.bias[0] - self.bias[1])
        return torch.lerp(b, a, lead.sigmoid().to(a.dtype))
