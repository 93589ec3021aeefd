"""`zoo.create_datamodule` under Lightning's `predict`, which builds each loader again."""

import pytest
import pytorch_lightning as pl
import torch

import zoo
from tests.tiny import QUICK


class Echo(pl.LightningModule):
    def forward(self, batch):
        return batch


@pytest.mark.filterwarnings("ignore:::pytorch_lightning")
def test_a_trainer_predicts_each_test_walk_in_order_and_without_its_label():
    served = zoo.create_datamodule(**QUICK, fold=2, augment="mirror", batch_size=5)
    batches = pl.Trainer(accelerator="cpu", logger=False).predict(Echo(), datamodule=served)
    assert torch.cat([batch.index for batch in batches]).tolist() == list(range(len(served.test_walks)))
    assert len(batches[0].label) == 5
    for predicted, tested in zip(batches, served.test_dataloader(), strict=True):
        assert torch.equal(predicted.x, tested.x) and set(predicted.label.tolist()) == {-1}
