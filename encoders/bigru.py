"""The Bi-GRU of the system that came third in MoCha 2026."""

import math

import torch
from torch import Tensor

from zoo.encoder import Encoder, Input
from zoo.encoding.gru import Gru, is_exporting
from zoo.errors import ZooError
from zoo.registry import register_encoder


@register_encoder("bigru_text")  # the same network; its preset adds caption alignment
@register_encoder("bigru")
class BiGRU(Encoder):
    """Takes (B, T, ...) of any per-frame input, and gives the two final states, (B, 2 × hidden).

    The directions are separate GRUs because packed sequences train several times slower on a CPU.
    """

    def __init__(
        self, representation: str = "humanml3d", frames: int = 200, fps: float = 25.0, hidden: int = 128
    ) -> None:
        super().__init__()
        if representation == "ntu" or hidden < 1:
            raise ZooError("a Bi-GRU needs a per-frame input, which ntu is not, and encoder.hidden from 1")
        self.input = Input(representation, frames, fps, standardise=True)
        self.onward = Gru(math.prod(self.input.frame_shape), hidden)
        self.backward = Gru(math.prod(self.input.frame_shape), hidden)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        clip, last = torch.arange(x.shape[0], device=x.device), mask.sum(1) - 1
        time = torch.arange(x.shape[1] if is_exporting() else int(last.max()) + 1, device=x.device)
        frames, start = x.flatten(2).transpose(0, 1), x.new_zeros(x.shape[0], self.onward.hidden_size)
        onward = self.onward.states(frames[: len(time)], start)
        backward = self.backward.states(frames[(last - time[:, None]).clamp_min(0), clip], start)
        return torch.cat([onward[last, clip], backward[last, clip]], dim=1)
