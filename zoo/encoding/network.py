"""What end-to-end training keeps for inference: an encoder, a neck and a head."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

from zoo.encoder import Encoder
from zoo.encoding.lora import ADAPTER
from zoo.head import Head


class Neck(nn.Sequential):
    """Z-scores (B, D) for the head, as a probe does, and may then narrow them to `bottleneck`."""

    def __init__(self, width: int, bottleneck: int) -> None:
        narrowing = [nn.Linear(width, bottleneck), _z_score(bottleneck)] if bottleneck else []
        super().__init__(_z_score(width), *narrowing)
        self.width = bottleneck or width

    @torch.no_grad()
    def calibrate(self, features: Tensor) -> None:
        """Running averages lag behind an encoder that is changing; take the exact statistics of (N, D)."""
        for layer in self.eval():
            if isinstance(layer, nn.BatchNorm1d):
                layer.running_var, layer.running_mean = torch.var_mean(features, 0, correction=0)
            features = layer(features)


def _z_score(width: int) -> nn.BatchNorm1d:
    return nn.BatchNorm1d(width, eps=1e-8, affine=False)


class Network(nn.Module):
    """A `pretrained` encoder keeps its batch norms' statistics, which small batches would ruin."""

    def __init__(self, encoder: Encoder, neck: Neck, head: Head, pretrained: bool) -> None:
        super().__init__()
        self.encoder, self.neck, self.head = encoder, neck, head
        self.pretrained = pretrained

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self.encoder.modules():
            if self.pretrained and isinstance(layer, nn.modules.batchnorm._BatchNorm):
                layer.eval()
        return self

    def learned(self) -> dict[str, Tensor]:
        """Its state dict, less an encoder that only its adapters change."""
        state = self.state_dict()
        if not any(ADAPTER in key for key in state):
            return state
        return {
            key: tensor for key, tensor in state.items() if ADAPTER in key or not key.startswith("encoder.")
        }

    def load_learned(self, state: Mapping[str, Tensor]) -> None:
        """The tensors are adopted, not copied."""
        if difference := state.keys() ^ self.learned().keys():
            raise KeyError(min(difference))
        self.load_state_dict(state, strict=False, assign=True)
