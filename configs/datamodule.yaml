# `zoo` imports no reader: it finds them here.
_target_: zoo.datamodules.module.GaitDataModule
fetch_carepd: zoo.datamodules.sources.carepd.fetch_carepd
fetch_video: zoo.datamodules.video.weights.fetch_pose_models
entry: # what a challenge entry copies, to go from a record to clips
  - zoo.datamodules.cleaning.smpl_records.smpl_walk
  - zoo.datamodules.transforms.maker.clips_of
