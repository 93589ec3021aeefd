"""Filling the feature cache in parts, so that the cells that follow encode nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from zoo.config import Config, members
from zoo.data import ORIGINAL
from zoo.errors import ZooError
from zoo.evaluation.evaluator import everything, without_short_training
from zoo.motion.walk import Walk
from zoo.runs.workbench import Setting, Workbench
from zoo.training.assemble import create_frozen
from zoo.training.statistics import fits_statistics, input_statistics


def frozen_members(config: Config) -> list[Config]:
    return [member for member in members(config) if member["adapt"]["name"] == "frozen"]


def encode_shard(configs: Sequence[Config], shard: int, shards: int, with_final: bool) -> int:
    """Run every frozen encoder on this shard's walks, and count the clips. No two shards share a walk."""

    def own(walks: Sequence[Walk]) -> list[Walk]:
        return [walk for walk in walks if int(walk.digest, 16) % shards == shard]

    bench, clips = Workbench(), 0
    for config in configs:
        with suppress(ZooError):  # its cell will meet the same error, and report it
            setting = bench.setting(config)
            data = setting.data
            for member in frozen_members(config):
                frozen = create_frozen(member, data)
                folds = list(_training_sets(config, setting, with_final))
                for sharing in [[fold] for fold in folds] if fits_statistics(frozen.encoder) else [folds]:
                    scaled = frozen.standardised(input_statistics(frozen.encoder, data, sharing[0]))
                    scaled.prepare(own([walk for fold in sharing for walk in fold]), data.views)
                    scaled.prepare(own(data.recordings.labelled), ORIGINAL)
                clips += sum(frozen.encoded)
    return clips


def _training_sets(config: Config, setting: Setting, with_final: bool) -> Iterator[Sequence[Walk]]:
    yield from (fold.train for fold in setting.folds)
    if with_final:
        yield without_short_training(
            everything(setting.data.recordings), config["data"]["min_train_frames"]
        ).train
