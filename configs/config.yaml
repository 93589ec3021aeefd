defaults:
  - _self_
  - data: demo
  - optional head: linear_focal

data:
  extra: null # a manifest whose cohorts join
  classes: null # 0 to 3, or the names that occur
  max_clips: null # per walk, evenly spaced
  resample: interpolate # or stride: keep every s-th frame
  place: true # turn each walk to +z and start it at the origin
body: builtin
augment: none

encoder:
  name: motionagformer_s
weights: auto
pool: joint_mean
head:
  name: linear_focal

protocol:
  name: auto
  seed: 0
  k: 6
  official: true
seeds: 1
seed: 0

trainer:
  accelerator: auto
out: null
overwrite: false
