"""The DataModule's training clips, each with the second inputs that some objectives need."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
from torch import Tensor
from torch.utils.data import Dataset

from zoo.encoding.data import Batch, Data, Feed
from zoo.methods.method import numbered
from zoo.motion.walk import Walk

MAIN = "main"


class Examples(Dataset[dict[str, Any]]):
    """An item is one view of one walk, from each of `feeds`. The encoder's own is `MAIN`."""

    def __init__(self, data: Data, feeds: Mapping[str, Feed], walks: Sequence[Walk]) -> None:
        loaders = {name: data.serving(feed, walks, (), 1).train_dataloader() for name, feed in feeds.items()}
        self._items = {name: list(loader.dataset) for name, loader in loaders.items()}
        self._collate = loaders[MAIN].collate_fn
        self.cohorts = torch.from_numpy(numbered(walk.cohort for walk in walks))
        self.longest = max(clips.mask.shape[1] for clips, _, _ in self._items[MAIN])

    def __len__(self) -> int:
        return len(self._items[MAIN])

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {name: items[index] for name, items in self._items.items()}

    def only(self, wanted: Sequence[bool]) -> Self:
        """The items of some walks, which keep their numbers."""
        subset = copy.copy(self)
        subset._items = {
            name: [item for item in items if wanted[item[2]]] for name, items in self._items.items()
        }
        return subset

    def collate(self, items: Sequence[dict[str, Any]]) -> dict[str, Batch]:
        """One random clip of each walk, so that long walks weigh no more and memory is bounded."""
        places = torch.rand(len(items))
        return {
            name: _one_clip_each(self._collate([item[name] for item in items]), places)
            for name in self._items
        }


def _one_clip_each(batch: Batch, places: Tensor) -> Batch:
    counts = batch.owner.bincount()
    chosen = counts.cumsum(0) - counts + (places * counts).long()
    return batch._replace(x=batch.x[chosen], mask=batch.mask[chosen], owner=batch.owner[chosen])
