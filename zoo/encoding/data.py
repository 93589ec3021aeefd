"""What the rest of the zoo asks of `datamodules/`."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from hydra.utils import get_class

from zoo.config.compose import Config
from zoo.config.presets import read_yaml
from zoo.motion.body import Body
from zoo.motion.classes import Classes
from zoo.motion.walk import Recordings, Walk

if TYPE_CHECKING:
    from pytorch_lightning import LightningDataModule
    from torch import Tensor

    from zoo.encoder import Input

Source = Mapping[Any, Mapping[Any, Any]] | str | os.PathLike[str]
"""The challenge's `{subject: {walk: record}}`, or the path of a manifest or of CARE-PD pickles."""

ORIGINAL = ("original",)
"""The views of a walk that is not augmented."""


class Clips(NamedTuple):
    """One view of one walk as an encoder takes it: `x` (K, T, ...) float32 and valid frames `mask` (K, T)."""

    x: np.ndarray
    mask: np.ndarray


Feed = Callable[[Walk, Sequence[str]], list[Clips]]
"""Makes those of a walk's views that it allows, ready for one encoder."""


class Batch(NamedTuple):
    """The K clips of B walks.

    `x` (K, T, ...) and `mask` (K, T) go to the encoder. `owner` (K,) is each clip's walk in the batch,
    `label` (B,) its class or -1, and `index` (B,) its place in the list of walks served.
    """

    x: "Tensor"
    mask: "Tensor"
    owner: "Tensor"
    label: "Tensor"
    index: "Tensor"  # type: ignore[assignment]


class Data(Protocol):
    recordings: Recordings
    classes: Classes
    body: Body
    views: tuple[str, ...]
    """The views of a training walk."""

    def setup(self) -> None:
        """Read the configured source into `recordings` and `classes`."""

    def read(self, source: Source) -> Recordings:
        """Read other walks, with the same body."""

    def needs(self, wanted: "Input") -> str:
        """The least that a walk must hold to give this input: "2D", "3D" or "SMPL"."""

    def check(self, walks: Sequence[Walk], wanted: "Input", encoder: str) -> None:
        """Refuse walks that cannot be turned into what an encoder wants."""

    def clips(self, walk: Walk, wanted: "Input", views: Sequence[str] = ORIGINAL) -> list[Clips]:
        """Those of `views` that this walk allows."""

    def serving(
        self, feed: Feed, train: Sequence[Walk], test: Sequence[Walk], batch_size: int
    ) -> "LightningDataModule":
        """A DataModule whose loaders yield a `Batch` of these walks."""


def create_data(config: Config) -> Data:
    """The data of a configuration. It has read nothing yet."""
    kind = get_class(read_yaml("datamodule")["_target_"])
    return kind(config["data"], config["body"], config["augment"])
