"""The DataModule: it reads, splits and serves, for the probe, for training and for prediction.

Importing Lightning takes longer than many fits. So the loaders that a Trainer needs are in `lightning.py`,
which is imported only when they are asked for.
"""

import copy
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from zoo.config.schema import Config
from zoo.config.sections import Columns, Data, Protocol
from zoo.encoder import MEASURED, Input
from zoo.encoding.data import ORIGINAL, Clips, Feed, Source
from zoo.encoding.zscore import ZScore
from zoo.errors import Unsuited, ZooError, require, warn
from zoo.evaluation import leakage, protocols
from zoo.evaluation.sample_sizes import with_fewer_people, with_local_people
from zoo.motion.classes import UPDRS, Classes
from zoo.motion.exact_body import load_body
from zoo.motion.history import History
from zoo.motion.measures import Gait
from zoo.motion.skeletons import NAMED, convert
from zoo.motion.walk import Fold, Recordings, Walk

from .readers import video
from .sources.choice import read_configured, read_source
from .sources.in_memory import read_in_memory
from .transforms.augment import AUGMENTATIONS
from .transforms.habits import usual_steps
from .transforms.maker import ClipMaker
from .transforms.measuring import gait_of
from .transforms.motion import Motion
from .transforms.representations import REPRESENTATIONS

if TYPE_CHECKING:
    from .lightning import FoldModule, TrainingModule


class GaitDataModule:
    """Implements `zoo.encoding.data.DataModule`, where its methods are described."""

    def __init__(self, settings: Data, body: str, augment: str, protocol: Protocol) -> None:
        require("augment", augment, AUGMENTATIONS)
        self.settings, self.views, self._splitting = settings, AUGMENTATIONS[augment], protocol
        self.body = load_body(body)
        self.recordings, self.classes = Recordings(), Classes()
        self.format_1 = False
        self._make = ClipMaker(settings, self.body)

    def setup(self, stage: str | None = None, labels: bool = True, with_unlabelled: bool = False) -> None:
        if self.recordings.walks:
            return
        self.recordings = read_configured(self.settings, self.body, with_unlabelled)
        if not labels:
            self.recordings.walks = [walk.unlabelled() for walk in self.recordings.walks]
        # CARE-PD and the demo are graded from 0 to 3, whichever grades their chosen cohorts have.
        least = 0 if self.settings.name == "manifest" else len(UPDRS)
        self.classes = Classes.of(self.recordings.walks, self.settings.classes, least)
        walks = self.recordings.walks = self.classes.respelt(self.recordings.walks)
        self.classes.indices(self.recordings.labelled)
        if any("turn" in view for view in self.views) and not all(walk.is_3d for walk in walks):
            warn("2D walks cannot be turned, so their turned views are left out")

    def read(self, source: Source, defaults: Columns, number: int = 1) -> Recordings:
        if isinstance(source, np.ndarray | pd.DataFrame):
            return read_in_memory(source, str(number), self.body, defaults, self.format_1)
        return read_source(source, self.body, defaults, self.format_1)

    def gait(self, walk: Walk) -> Gait:
        gait = gait_of(walk, self.body)
        assert gait is not None
        return gait

    def habits(self, walks: Sequence[Walk]) -> dict[str, str]:
        sample = walks[:: 1 + len(walks) // 200]
        return usual_steps([Motion.of(walk, self.body, "h36m17") for walk in sample])

    def save_keypoints(self, film: Path, target: Path) -> None:
        shutil.copyfile(video.keypoints_of(film), target)

    def draw(self, film: Path, walk: Walk | None, target: Path) -> None:
        video.require_extra()
        from .video.drawing import draw_film

        history, events = (walk.history, self.gait(walk).events) if walk else (History(), [])
        found = video.read_video(film)
        joints = convert(np.asarray(found.points)[..., :2], str(found.skeleton), NAMED)
        draw_film(film, joints, found.frame_numbers, history, events, target)

    def sharing_walks(self, config: Config) -> Self:
        other = copy.copy(self)
        other.settings, other.views, other._splitting = (
            config.data,
            AUGMENTATIONS[config.augment],
            config.protocol,
        )
        if config.data != self.settings:
            other._make = self._make.under(config.data)
        return other

    @property
    def protocol(self) -> str:
        return protocols.resolve(self._splitting.name, self.recordings)

    @property
    def leaks(self) -> list[str]:
        return list(leakage.leaks(self.recordings, self.settings.subjects))

    def folds(self) -> list[Fold]:
        if leaks := self.leaks:
            more = f". `zoo inspect` lists {len(leaks) - 1} more such faults" if leaks[1:] else ""
            raise ZooError(leaks[0] + more)
        splitting = self._splitting
        folds = protocols.make_folds(
            splitting.name, self.recordings, splitting.seed, splitting.k, splitting.official
        )
        if splitting.people is not None:
            folds = [with_fewer_people(fold, splitting.people, splitting.seed) for fold in folds]
        if (count := splitting.local) is not None:
            if self.protocol != "loco":
                raise ZooError("protocol.local is for a cohort that is left out: it needs protocol=loco")
            folds = [
                part for fold in folds for part in with_local_people(fold, count, splitting.k, splitting.seed)
            ]
        return [protocols.without_short_training(fold, self.settings.min_train_frames) for fold in folds]

    def inner_folds(self, fold: Fold) -> list[Fold]:
        outer = self.protocol if self._splitting.local is None else "kfold"
        return protocols.inner_folds(fold, outer, self.recordings.sites, self._splitting.seed)

    def final_fold(self) -> Fold:
        fold = protocols.everything(self.recordings)
        return protocols.without_short_training(fold, self.settings.min_train_frames)

    def needs(self, wanted: Input) -> str:
        if wanted.representation in MEASURED:
            return "2D"
        return REPRESENTATIONS[wanted.representation].needs if wanted.view == "side" else "3D"

    def fault(self, walk: Walk, wanted: Input, encoder: str) -> str | None:
        needs, name = self.needs(wanted), "/".join(walk.key)
        if (needs == "3D" and not walk.is_3d) or (needs == "SMPL" and walk.pose is None):
            holds = "3D joints" if walk.is_3d else "2D keypoints"
            return (
                f"encoder {encoder} needs {needs} walks, but {name} holds {holds}; "
                "`zoo list` shows what each encoder takes"
            )
        if wanted.representation not in MEASURED and (missing := walk.findings.missing_part):
            return (
                f"encoder {encoder} needs the whole body, but {name} has no {missing}; "
                "gait_parameters can do without"
            )
        return None

    def check(self, walks: Sequence[Walk], wanted: Input, encoder: str) -> None:
        for walk in walks:
            if fault := self.fault(walk, wanted, encoder):
                raise Unsuited(fault)
        is_measured = wanted.representation in MEASURED
        if not is_measured and any(walk.findings.is_front for walk in walks):
            warn(f"{encoder} takes every picture for a side view, and some walks are seen from the front")
        if wanted.joint_order == "swapped" and (
            is_measured or not REPRESENTATIONS[wanted.representation].has_joint_order
        ):
            raise ZooError(
                f"encoder.joint_order=swapped would have no effect: {wanted.representation} has a fixed order"
            )

    def clips(self, walk: Walk, feed: Feed | Input, views: Sequence[str] = ORIGINAL) -> list[Clips]:
        feed = feed if isinstance(feed, Feed) else Feed(feed)
        made = self._make(walk, feed.input, [f"{view} {feed.then}".rstrip() for view in views])
        return made if feed.statistics is None else [_standardised(clips, feed.statistics) for clips in made]

    def for_fold(self, fold: Fold, validation: Sequence[Walk], feed: Feed, batch_size: int) -> "FoldModule":
        from .lightning import FoldModule

        return FoldModule(self, fold, validation, feed, batch_size)

    def for_training(
        self, walks: Sequence[Walk], feeds: Mapping[str, Feed], batch_size: int, seed: int
    ) -> "TrainingModule":
        from .lightning import TrainingModule

        return TrainingModule(self, walks, feeds, batch_size, seed)


def _standardised(clips: Clips, statistics: ZScore) -> Clips:
    """Padding is zero afterwards."""
    valid = clips.mask.reshape(*clips.mask.shape, *[1] * (clips.x.ndim - 2))
    return Clips(np.where(valid, statistics.scores(clips.x), np.float32(0)), clips.mask)
