# `zoo` imports no reader: it finds them here.
_target_: zoo.datamodules.module.GaitDataModule
fetch_carepd: zoo.datamodules.sources.carepd.fetch_carepd
fetch_video: zoo.datamodules.video.weights.fetch_pose_models
