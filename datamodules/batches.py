"""Walks as a torch dataset, and their clips as a batch."""

from collections.abc import Callable, Sequence

import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from zoo.encoding.data import Batch, Clips
from zoo.motion.classes import Classes
from zoo.motion.walk import Walk

Item = tuple[Clips, int, int]
"""A view's clips, its label or -1, and its walk's index."""


class ClipDataset(Dataset[Item]):
    """One item for every view of every walk. Clips are made once, since an epoch would make the same ones."""

    def __init__(self, walks: Sequence[Walk], classes: Classes, views: Callable[[Walk], list[Clips]]) -> None:
        self.items = [
            (clips, -1 if walk.label is None else int(classes.indices([walk])[0]), index)
            for index, walk in enumerate(walks)
            for clips in views(walk)
        ]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Item:
        return self.items[index]


def collate(items: list[Item]) -> Batch:
    """Whole-walk clips differ in length; they are padded with zeros and masked."""
    views, labels, indices = zip(*items, strict=True)
    return Batch(
        x=pad_sequence([torch.from_numpy(x) for clips in views for x in clips.x], batch_first=True),
        mask=pad_sequence([torch.from_numpy(m) for clips in views for m in clips.mask], batch_first=True),
        owner=torch.repeat_interleave(torch.tensor([len(clips.x) for clips in views])),
        label=torch.tensor(labels),
        index=torch.tensor(indices),
    )
