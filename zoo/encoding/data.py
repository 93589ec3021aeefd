"""What the zoo asks of its DataModule. It finds the class through the configs, as it would a plugin."""

import os
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
from torch import Tensor

from zoo.config.presets import read_yaml
from zoo.config.schema import Config
from zoo.config.sections import Columns, Data, Subjects
from zoo.encoder import Input
from zoo.encoding.zscore import ZScore
from zoo.errors import ZooError
from zoo.motion.body import Body
from zoo.motion.classes import Classes
from zoo.motion.measures import Gait
from zoo.motion.subjects import with_distinct_names, with_one_spelling, with_shared_subjects
from zoo.motion.walk import Fold, NothingUsable, Recordings, Walk

Source: TypeAlias = Mapping[Any, Mapping[Any, Any]] | str | os.PathLike[str] | np.ndarray | pd.DataFrame
"""The challenge's `{subject: {walk: record}}`; the path of a manifest, recordings or CARE-PD pickles; a
recording's array; or a table that is a manifest or a recording."""

ORIGINAL = ("original",)
"""The views of a walk that is not augmented."""

SECOND_VIEW = "mirror crop:0.7"
"""What contrast and FixMatch set beside the original."""

MAIN = "main"
"""Among the feeds of a training, the encoder's own."""


class Clips(NamedTuple):
    """One view of one walk as an encoder takes it: `x` (K, T, ...) float32 and valid frames `mask` (K, T)."""

    x: np.ndarray
    mask: np.ndarray


class Batch(NamedTuple):
    """The K clips of B walks.

    `x` (K, T, ...) and `mask` (K, T) go to the encoder. `owner` (K,) is each clip's walk in the batch,
    `label` (B,) its class or -1, and `index` (B,) its place in the list of walks served.
    """

    x: Tensor
    mask: Tensor
    owner: Tensor
    label: Tensor
    index: Tensor  # type: ignore[assignment]


@dataclass(frozen=True)
class Feed:
    """What to serve: an input, z-scored by `statistics`. `then` names steps that follow each view's own."""

    input: Input
    statistics: ZScore | None = None
    then: str = ""


class Examples(Protocol):
    """A LightningDataModule for one training. A batch has a `Batch` by feed, of one random clip a walk."""

    @property
    def longest(self) -> int:
        """The most frames in a clip."""

    def sample(self) -> Batch:
        """One clip of the main feed, for its shapes."""

    def only(self, wanted: Sequence[bool], batch_size: int) -> Self:
        """The examples of some walks, which keep their numbers."""


class DataModule(Protocol):
    """It reads, splits and serves: for the probe, for training and for prediction."""

    settings: Data
    body: Body
    views: tuple[str, ...]
    """The views of a training walk."""
    recordings: Recordings
    classes: Classes
    format_1: bool
    """Whether `read` cleans as the models of format 1 expect."""

    def setup(self, stage: str | None = None, labels: bool = True, with_unlabelled: bool = False) -> None:
        """Read the configured source into `recordings` and `classes`, once; perhaps without its labels.

        `with_unlabelled` also downloads a dataset's unlabelled cohorts.
        """

    def read(self, source: Source, defaults: Columns, number: int = 1) -> Recordings:
        """Read other walks, with the same body. One that is not from a file is named by its `number`."""

    def gait(self, walk: Walk) -> Gait:
        """Its measures and events."""

    def habits(self, walks: Sequence[Walk]) -> dict[str, str]:
        """For each part of the body, the step that makes it move as it usually does in these walks."""

    def save_keypoints(self, film: Path, target: Path) -> None:
        """Everyone's, as an `.npz` that reads as the film does."""

    def draw(self, film: Path, walk: Walk | None, target: Path) -> None:
        """The film with its skeletons, and the foot strikes of the walk that was found in it."""

    @property
    def protocol(self) -> str:
        """What `protocol=` comes to on these walks."""

    @property
    def leaks(self) -> list[str]:
        """What could put one subject on both sides of a fold."""

    def folds(self) -> list[Fold]:
        """Walks with any of the `leaks` are refused."""

    def inner_folds(self, fold: Fold) -> list[Fold]:
        """Within its training walks: cohorts are left out if the protocol does so and there are enough."""

    def final_fold(self) -> Fold:
        """That of the saved model: it trains on every walk and tests none."""

    def needs(self, wanted: Input) -> str:
        """The least that a walk must hold to give this input: "2D", "3D" or "SMPL"."""

    def fault(self, walk: Walk, wanted: Input, encoder: str) -> str | None:
        """Why a walk cannot be turned into what an encoder wants."""

    def check(self, walks: Sequence[Walk], wanted: Input, encoder: str) -> None:
        """Refuse walks that have a `fault`."""

    def clips(self, walk: Walk, feed: Feed | Input, views: Sequence[str] = ORIGINAL) -> list[Clips]:
        """Those of `views` that this walk allows."""

    def sharing_walks(self, config: Config) -> Self:
        """One with other settings, for the walks and the body that this has read."""

    def for_fold(self, fold: Fold, validation: Sequence[Walk], feed: Feed, batch_size: int) -> Any:
        """A LightningDataModule whose loaders yield a `Batch` of these walks."""

    def for_training(
        self, walks: Sequence[Walk], feeds: Mapping[str, Feed], batch_size: int, seed: int
    ) -> Examples: ...


def create_data(config: Config) -> DataModule:
    """The DataModule of a configuration. It has read nothing yet."""
    kind = pkgutil.resolve_name(read_yaml("datamodule")["_target_"])
    return kind(config.data, config.body, config.augment, config.protocol)


def read_all(
    data: DataModule, sources: Sequence[Source], defaults: Columns, subjects: Subjects = None
) -> Recordings:
    """Among several, one that cannot be used is skipped like a walk."""
    if not sources:
        raise ZooError("there is nothing to read: the list is empty")
    parts, faults = [], []
    for number, source in enumerate(sources, 1):
        try:
            parts.append(data.read(source, defaults, number))
        except NothingUsable as fault:
            parts.append(fault.found)
            faults.append(fault)
    if len(faults) == len(sources):
        raise faults[0]
    has_cohort, has_subject = defaults.cohort is not None, defaults.subject is not None
    recordings = with_one_spelling(Recordings.joined(with_distinct_names(parts, has_cohort, has_subject)))
    refuse_unused_columns(recordings, defaults)
    # One subject for files from several folders is one person, whatever the folders are called.
    is_shared = subjects == "shared" or (subjects is None and has_subject and len(sources) > 1)
    return with_shared_subjects(recordings) if is_shared else recordings


def refuse_unused_columns(recordings: Recordings, defaults: Columns) -> None:
    for column in Columns.model_fields:
        if (value := getattr(defaults, column)) is not None and column not in recordings.lacking:
            raise ZooError(
                f"data.{column}={value} would have no effect: it fills in the {column} of a manifest's rows "
                "and of files that lack one, and none does"
            )
