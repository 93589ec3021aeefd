"""A network that has been trained end to end, as a `Model`. Nothing here can train one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.config.sections import Part, Training
from zoo.encoding.data import DataModule
from zoo.encoding.features import Features
from zoo.encoding.loading import LoadedEncoder
from zoo.encoding.network import Network, create_network
from zoo.encoding.statistics import INPUT
from zoo.encoding.zscore import ZScore
from zoo.files.console import quietly
from zoo.files.tensors import prefixed, under
from zoo.methods.method import posteriors_of
from zoo.motion.walk import Walk


@dataclass
class TrainedModel:
    """`record` is what training noted. `retrieve` scores the captions that test walks' features find."""

    network: Network
    source: Features
    record: dict[str, Any] = field(default_factory=dict)
    retrieve: Callable[[Sequence[Walk], np.ndarray], dict[str, Any]] | None = None

    def encoded(self, walks: Sequence[Walk]) -> Tensor:
        """The encoder's features (N, D), before the neck."""
        self.network.eval()
        try:
            with quietly(), _unfused_attention():
                return torch.from_numpy(self.source.of(walks))
        finally:
            self.network.encoder.cpu()  # every fold has its own

    @torch.no_grad()
    def features(self, walks: Sequence[Walk]) -> np.ndarray:
        return self.network.neck(self.encoded(walks)).numpy()

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        assert self.network.head is not None
        return posteriors_of(self.network.head, features)

    def notes(self, test: Sequence[Walk]) -> dict[str, Any]:
        if self.retrieve is None:
            return self.record
        return self.record | {"retrieval": self.retrieve(test, self.features(test))}

    def state(self) -> dict[str, Tensor]:
        statistics = self.source.feed.statistics
        return prefixed("network", self.network.learned()) | (statistics.state(INPUT) if statistics else {})

    @property
    def n_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())


@dataclass
class Adaptation:
    """Implements `Restorer`, for what training makes of `encoder`."""

    encoder: LoadedEncoder
    adapt: Training
    head: Part | None
    data: DataModule
    device: torch.device

    def model(self, network: Network, statistics: ZScore | None) -> TrainedModel:
        features = Features(self.encoder.name, network.encoder, self.data, self.device)
        return TrainedModel(network, features.standardised(statistics))

    def restore(self, state: Mapping[str, Tensor]) -> TrainedModel:
        learned = under("network", state)
        width, n_classes = len(learned["neck.0.running_mean"]), len(self.data.classes)
        with torch.random.fork_rng(devices=[]):
            network = create_network(self.encoder, self.adapt, width, self.head, n_classes, to_train=False)
        network.load_learned(learned)
        return self.model(network, ZScore.from_state(state, INPUT))


@contextmanager
def _unfused_attention() -> Iterator[None]:
    """Torch's fused transformer layer reads its linear layers' weights, and so would skip adapters."""
    fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)
