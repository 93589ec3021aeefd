"""Standardising an encoder's input, by its weight card or by the training walks. Never by test walks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from zoo.encoder import Input
from zoo.encoding.data import Clips, Data, Feed
from zoo.encoding.loading import LoadedEncoder
from zoo.errors import ZooError
from zoo.files.download import fetch
from zoo.motion.walk import Walk

LEAST_DEVIATION = 1e-4  # a channel that varies less is constant, and is left unscaled


@dataclass(frozen=True, eq=False)
class InputStatistics:
    """The float32 `mean` and `std` of each channel, in the shape of one frame."""

    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def of_walks(cls, data: Data, wanted: Input, walks: Sequence[Walk]) -> Self:
        count, total, squares = 0, np.zeros(()), np.zeros(())
        for walk in walks:
            (clips,) = data.clips(walk, wanted)
            frames = clips.x[clips.mask].astype(np.float64)
            count, total, squares = count + len(frames), total + frames.sum(0), squares + (frames**2).sum(0)
        mean = total / count
        std = np.sqrt(np.maximum(squares / count - mean**2, 0))
        return cls(mean.astype(np.float32), np.where(std < LEAST_DEVIATION, 1, std).astype(np.float32))

    @classmethod
    def from_state(cls, state: Mapping[str, Tensor]) -> Self | None:
        return cls(state["input_mean"].numpy(), state["input_std"].numpy()) if "input_mean" in state else None

    def state(self) -> dict[str, Tensor]:
        return {"input_mean": torch.tensor(self.mean), "input_std": torch.tensor(self.std)}

    def applied(self, clips: Clips) -> Clips:
        """Padding is zero afterwards."""
        valid = clips.mask.reshape(*clips.mask.shape, *[1] * (clips.x.ndim - 2))
        return Clips(np.where(valid, (clips.x - self.mean) / self.std, np.float32(0)), clips.mask)


def feed(data: Data, wanted: Input, statistics: InputStatistics | None) -> Feed:
    def make(walk: Walk, views: Sequence[str]) -> list[Clips]:
        made = data.clips(walk, wanted, views)
        return made if statistics is None else [statistics.applied(clips) for clips in made]

    return make


def fits_statistics(encoder: LoadedEncoder) -> bool:
    """Whether each fold standardises this encoder's input in its own way, and so must encode anew."""
    card = encoder.module.card
    from_card = card is not None and card.statistics is not None and encoder.weights != "random"
    return encoder.module.input.standardise and not from_card


def input_statistics(encoder: LoadedEncoder, data: Data, train: Sequence[Walk]) -> InputStatistics | None:
    """None if the encoder takes its input as it is."""
    wanted, card = encoder.module.input, encoder.module.card
    if fits_statistics(encoder):
        return InputStatistics.of_walks(data, wanted, train)
    if not wanted.standardise:
        return None
    assert card is not None and card.statistics is not None
    mean, std = (_read_vector(fetch(file)) for file in card.statistics)
    return InputStatistics(mean, std + np.float32(1e-12))


def _read_vector(path: Path) -> np.ndarray:
    try:
        values = np.load(path) if path.suffix == ".npy" else torch.load(path, "cpu", weights_only=True)
        return np.asarray(values, np.float32)
    except Exception as error:
        raise ZooError(f"{path} holds no input statistics; delete it to fetch it again") from error
