"""A frozen encoder's features: from memory, else from the cache, else encoded."""

import copy
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from zoo.encoding.cache import FeatureCache
from zoo.encoding.data import ORIGINAL, Clips, Data
from zoo.encoding.inference import encode
from zoo.encoding.loading import LoadedEncoder
from zoo.encoding.precision import choose_precision, in_precision
from zoo.encoding.statistics import InputStatistics, feed
from zoo.errors import ZooError
from zoo.files.console import progress
from zoo.motion.walk import Walk


class _View(NamedTuple):
    """One view of the walk at `position` among those asked for, and its key in the cache."""

    position: int
    walk: Walk
    key: str
    clips: Clips


class FrozenFeatures:
    def __init__(self, encoder: LoadedEncoder, data: Data, device: torch.device, precision: str) -> None:
        self.encoder = encoder
        self.data = data
        self.device = device
        self.precision = choose_precision(precision, encoder.module, device)
        self.cache = FeatureCache(encoder, self.precision)
        self.statistics: InputStatistics | None = None
        self.encoded: list[int] = []
        """The clips of each pass of the encoder."""
        self._keys: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        self._features: dict[str, np.ndarray] = {}

    def standardised(self, statistics: InputStatistics | None) -> "FrozenFeatures":
        """The same encoder and tally, on input that is z-scored by `statistics`."""
        if statistics is None:
            return self
        sibling = copy.copy(self)
        sibling.statistics, sibling._keys = statistics, {}
        return sibling

    def of(self, walks: Sequence[Walk], views: tuple[str, ...] = ORIGINAL) -> list[np.ndarray]:
        """For each walk, the features (V, D) of those views that it allows."""
        self.prepare(walks, views)
        return [np.stack([self._features[key] for key in self._keys[walk.digest, views]]) for walk in walks]

    def prepare(self, walks: Sequence[Walk], views: tuple[str, ...] = ORIGINAL) -> None:
        """Bring these walks' features into memory."""
        new = {walk.digest: walk for walk in walks if (walk.digest, views) not in self._keys}
        self.data.check(list(new.values()), self.encoder.module.input, self.encoder.name)
        keys: dict[str, list[str]] = {}
        missing = self._missing(new.values(), views, keys)
        if first := next(missing, None):
            self._encode(itertools.chain([first], missing), len(new))
        self._keys |= {(digest, views): own for digest, own in keys.items()}

    def _missing(
        self, walks: Iterable[Walk], views: tuple[str, ...], keys: dict[str, list[str]]
    ) -> Iterator[_View]:
        """The views that are yet to be encoded, made as the encoder needs them. It fills in `keys`."""
        make, met = feed(self.data, self.encoder.module.input, self.statistics), set()
        for position, walk in enumerate(walks):
            for clips in make(walk, views):
                keys.setdefault(walk.digest, []).append(key := self.cache.key(clips))
                if key not in self._features and key not in met and not self._load(key):
                    met.add(key)
                    yield _View(position, walk, key, clips)

    def _load(self, key: str) -> bool:
        features = self.cache.get(key)
        if features is not None:
            self._features[key] = features
        return features is not None

    def _encode(self, missing: Iterator[_View], n_walks: int) -> None:
        ahead, behind = itertools.tee(missing)
        module = in_precision(self.precision, self.encoder.module)
        results, n_clips, shown = encode(module, (view.clips for view in ahead), self.device), 0, 0
        with progress(f"Encoding walks with {self.encoder.name}", n_walks) as advance:
            for features, view in zip(results, behind, strict=True):
                if not np.isfinite(features).all():
                    raise ZooError(
                        f"encoder {self.encoder.name} gave NaN or infinity on {'/'.join(view.walk.key)}"
                    )
                self.cache.put(view.key, features)
                self._features[view.key] = features
                advance(view.position - shown)
                n_clips, shown = n_clips + len(view.clips.x), view.position
        self.encoded.append(n_clips)
