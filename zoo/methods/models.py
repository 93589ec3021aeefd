"""A network that has been trained end to end, as a `Model`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.encoding.data import ORIGINAL, Data
from zoo.encoding.inference import encode
from zoo.encoding.loading import LoadedEncoder
from zoo.encoding.network import Network
from zoo.encoding.statistics import InputStatistics, feed
from zoo.methods.method import posteriors_of, prefixed
from zoo.motion.walk import Walk


@dataclass
class TrainedModel:
    """`record` is what training noted. `retrieve` scores the captions that test walks' features find."""

    network: Network
    start: LoadedEncoder
    statistics: InputStatistics | None
    data: Data
    device: torch.device
    record: dict[str, Any] = field(default_factory=dict)
    retrieve: Callable[[Sequence[Walk], np.ndarray], dict[str, Any]] | None = None
    _encoded: dict[str, np.ndarray] = field(default_factory=dict)

    def encoded(self, walks: Sequence[Walk]) -> Tensor:
        """The encoder's features (N, D), before the neck."""
        encoder = self.network.eval().encoder
        if new := {walk.digest: walk for walk in walks if walk.digest not in self._encoded}:
            self.data.check(list(new.values()), encoder.input, self.start.name)
            clips = feed(self.data, encoder.input, self.statistics)
            made = (clips(walk, ORIGINAL)[0] for walk in new.values())
            # Torch's fused transformer layer reads its linear layers' weights, and so would skip adapters.
            fused = torch.backends.mha.get_fastpath_enabled()
            torch.backends.mha.set_fastpath_enabled(False)
            try:
                self._encoded |= zip(new, encode(encoder, made, self.device), strict=True)
            finally:
                torch.backends.mha.set_fastpath_enabled(fused)
                encoder.cpu()
        return torch.from_numpy(np.stack([self._encoded[walk.digest] for walk in walks]))

    @torch.no_grad()
    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        return self.network.neck(self.encoded(walks)).numpy()

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        return posteriors_of(self.network.head, features)

    def notes(self, test: Sequence[Walk]) -> dict[str, Any]:
        if self.retrieve is None:
            return self.record
        return self.record | {"retrieval": self.retrieve(test, self.features(test))}

    def state(self) -> dict[str, Tensor]:
        statistics = self.statistics.state() if self.statistics else {}
        return prefixed("network", self.network.learned()) | statistics

    @property
    def n_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())
