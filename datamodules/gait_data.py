"""The walks of any source, and the clips that an encoder declares."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.encoder import Input
from zoo.encoding.data import ORIGINAL, Clips, Feed, Source
from zoo.errors import ZooError, require, warn
from zoo.motion.body import load_body
from zoo.motion.classes import Classes
from zoo.motion.walk import Recordings, Walk

from .sources.choice import read_configured, read_source
from .transforms.augment import AUGMENTATIONS, augmented
from .transforms.clips import capped
from .transforms.motion import Motion
from .transforms.representations import REPRESENTATIONS

if TYPE_CHECKING:
    from .module import GaitDataModule

KEPT_BYTES = 2**28


class GaitData:
    """Implements `zoo.encoding.data.Data`, where its methods are described."""

    def __init__(self, options: Mapping[str, Any], body: str, augment: str) -> None:
        require("augment", augment, AUGMENTATIONS)
        self.options = options
        self.views = AUGMENTATIONS[augment]
        self.body = load_body(body)
        self.recordings = Recordings()
        self.classes = Classes()
        self._made: dict[tuple[str, Input, tuple[str, ...]], list[Clips]] = {}
        self._made_bytes = 0

    def setup(self) -> None:
        if self.recordings.walks:
            return
        self.recordings = read_configured(self.options, self.body)
        walks = self.recordings.walks
        self.classes = Classes.of(walks, self.options["classes"])
        self.classes.indices([walk for walk in walks if walk.label is not None])
        if any("turn" in view for view in self.views) and not all(walk.is_3d for walk in walks):
            warn("2D walks cannot be turned, so their turned views are left out")

    def read(self, source: Source) -> Recordings:
        return read_source(source, self.body)

    def needs(self, wanted: Input) -> str:
        return REPRESENTATIONS[wanted.representation].needs if wanted.view == "side" else "3D"

    def check(self, walks: Sequence[Walk], wanted: Input, encoder: str) -> None:
        needs = self.needs(wanted)
        for walk in walks:
            if (needs == "3D" and not walk.is_3d) or (needs == "SMPL" and walk.pose is None):
                holds = "3D joints" if walk.is_3d else "2D keypoints"
                raise ZooError(
                    f"encoder {encoder} needs {needs} walks, but {'/'.join(walk.key)} holds {holds}; "
                    "`zoo list` shows what each encoder takes"
                )

    def clips(self, walk: Walk, wanted: Input, views: Sequence[str] = ORIGINAL) -> list[Clips]:
        """Every fold and seed asks for the same clips, so the first `KEPT_BYTES` of them are kept."""
        key = walk.digest, wanted, tuple(views)
        if key in self._made:
            return self._made[key]
        made = self._make_clips(walk, wanted, views)
        self._made_bytes += sum(clips.x.nbytes for clips in made)
        if self._made_bytes <= KEPT_BYTES:
            self._made[key] = made
        return made

    def _make_clips(self, walk: Walk, wanted: Input, views: Sequence[str]) -> list[Clips]:
        representation = REPRESENTATIONS[wanted.representation]
        motion = Motion.of(walk, self.body, representation.skeleton)
        if representation.needs == "SMPL" and walk.pose is not None:
            motion = motion.with_rotations(walk.pose)
        if wanted.fps is not None:
            stride = self.options["resample"] == "stride"
            motion = motion.strided(wanted.fps) if stride else motion.resampled(wanted.fps)
        if self.options["place"]:
            motion = motion.placed()
        motions = (augmented(motion, view, walk.digest) for view in views)
        made = (representation.make(view, wanted) for view in motions if view is not None)
        kept = (capped(clips, self.options["max_clips"]) for clips in made)
        return [Clips(np.ascontiguousarray(x, np.float32), np.ascontiguousarray(mask)) for x, mask in kept]

    def serving(
        self, feed: Feed, train: Sequence[Walk], test: Sequence[Walk], batch_size: int
    ) -> "GaitDataModule":
        from .module import GaitDataModule  # Lightning takes many seconds to import

        return GaitDataModule(self, feed, train, test, batch_size)
