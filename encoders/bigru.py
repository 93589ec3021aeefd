"""The Bi-GRU of the system that came third in MoCha 2026."""

import math

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from zoo.encoder import Encoder, Input
from zoo.errors import ZooError
from zoo.registry import register_encoder


@register_encoder("bigru_text")  # the same network; its preset adds caption alignment
@register_encoder("bigru")
class BiGRU(Encoder):
    """Takes (B, T, ...) of any per-frame input, and gives the two final states, (B, 2 × hidden)."""

    def __init__(
        self, representation: str = "humanml3d", frames: int = 200, fps: float = 25.0, hidden: int = 128
    ) -> None:
        super().__init__()
        if representation == "ntu" or hidden < 1:
            raise ZooError("a Bi-GRU needs a per-frame input, which ntu is not, and encoder.hidden from 1")
        self.input = Input(representation, frames, fps, standardise=True)
        self.gru = nn.GRU(math.prod(self.input.frame_shape), hidden, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        valid = pack_padded_sequence(x.flatten(2), mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        return self.gru(valid)[1].transpose(0, 1).flatten(1)
