"""The Lightning DataModule: one fold's walks, as batches of what an encoder declares."""

from collections.abc import Sequence

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from zoo.encoding.data import ORIGINAL, Data, Feed
from zoo.motion.walk import Walk

from .batches import ClipDataset, collate


class GaitDataModule(LightningDataModule):
    """Its loaders yield a `zoo.encoding.data.Batch`. Only training walks are augmented."""

    def __init__(
        self, data: Data, feed: Feed, train: Sequence[Walk], test: Sequence[Walk], batch_size: int
    ) -> None:
        super().__init__()
        self.classes, self.views, self.feed = data.classes, data.views, feed
        self.train_walks, self.test_walks, self.batch_size = train, test, batch_size

    def train_dataloader(self) -> DataLoader:
        return self._loader(self.train_walks, self.views, shuffle=True)

    def test_dataloader(self) -> DataLoader:
        return self._loader(self.test_walks, ORIGINAL)

    def predict_dataloader(self) -> DataLoader:
        return self._loader([walk.unlabelled() for walk in self.test_walks], ORIGINAL)

    def _loader(self, walks: Sequence[Walk], views: Sequence[str], shuffle: bool = False) -> DataLoader:
        dataset = ClipDataset(walks, self.classes, lambda walk: self.feed(walk, views))
        return DataLoader(dataset, self.batch_size, shuffle=shuffle, collate_fn=collate)
