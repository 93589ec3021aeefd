"""Filling the feature cache in parts, so that the cells that follow encode nothing."""

from collections.abc import Sequence
from contextlib import suppress

from zoo.config.schema import Config, Member
from zoo.errors import ZooError
from zoo.methods.assemble import create_probe
from zoo.motion.walk import Walk
from zoo.runs.workbench import Workbench


def frozen_members(config: Config) -> list[Member]:
    return [member for member in config.each_member if member.adapt.name == "frozen"]


def encode_shard(configs: Sequence[Config], shard: int, shards: int, with_final: bool) -> int:
    """Run every frozen encoder on this shard's walks, and count the clips. No two shards share a walk."""

    def is_own(walk: Walk) -> bool:
        return int(walk.digest, 16) % shards == shard

    bench, clips = Workbench(), 0
    for config in configs:
        with suppress(ZooError):  # its cell will meet the same error, and report it
            setting = bench.setting(config)
            folds = [*setting.folds, setting.data.final_fold()] if with_final else setting.folds
            tested = list(filter(is_own, setting.data.recordings.labelled))
            for member in frozen_members(setting.config):
                probe = create_probe(member, config, setting.data)
                for frozen in probe.encode_training([tuple(fold.train) for fold in folds], is_own).values():
                    frozen.prepare(tested)
                clips += probe.encoded_clips
    return clips
