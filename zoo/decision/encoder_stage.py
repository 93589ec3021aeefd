"""Stages that change the encoder itself, on the test walks and before any other step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.encoder import Encoder
from zoo.encoding.data import Clips
from zoo.encoding.inference import unfused_attention
from zoo.stage import Stage


class Fed(NamedTuple):
    """One of a model's encoders, and each walk's clips for it."""

    encoder: Encoder
    walks: Sequence[Clips]
    device: torch.device

    def encoded(self, walk: int) -> Tensor:
        """(K, D), on the CPU."""
        return self.encoder(*(torch.from_numpy(each).to(self.device) for each in self.walks[walk])).cpu()

    @contextmanager
    def running(self) -> Iterator[None]:
        home = next((each.device for each in self.encoder.parameters()), self.device)
        self.encoder.to(self.device).eval()
        try:
            with unfused_attention():
                yield
        finally:
            self.encoder.to(home)


class EncoderStage(Stage):
    def learn(self, training: Sequence[Fed]) -> dict[str, np.ndarray]:
        return {}

    def adapt(self, test: Sequence[Fed], grade: Callable[[Sequence[Tensor]], Tensor]) -> None:
        """Change these copies. `grade` gives one walk's probabilities (1, C) from its clips' features."""
        raise NotImplementedError
