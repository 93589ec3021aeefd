# The resolved configuration of a gait-zoo run.
encoder:
  name: gaitgraph+gait_ratios
weights: random
pool: joint_mean
head:
  name: logistic
  C: 1.0
adapt:
  name: frozen
members:
- encoder:
    name: gaitgraph
  weights: random
  pool: joint_mean
  head:
    name: logistic
    C: 1.0
  adapt:
    name: frozen
- encoder:
    name: gait_ratios
  weights: random
  pool: joint_mean
  head:
    name: logistic
    C: 1.0
  adapt:
    name: frozen
data:
  subject: null
  skeleton: null
  fps: null
  cohort: null
  walk: null
  visit: null
  label: null
  start: null
  end: null
  up: null
  units: null
  width: null
  height: null
  view: null
  person: null
  stature: null
  extra: null
  classes: null
  max_clips: null
  min_train_frames: 0
  resample: interpolate
  place: true
  name: demo
  walks: 100
  seed: 0
  seconds: 4.0
body: builtin
augment: none
precision: auto
ensemble:
  seeds: 1
  views: null
  fuse: features
  frozen: false
decide:
  name: argmax
  per_cohort: false
protocol:
  name: kfold
  seed: 0
  k: 2
  official: true
  local: null
  people: null
seeds: 1
seed: 0
select: false
trainer:
  accelerator: auto
captions:
  path: null
  embedder: sentence-transformers/all-MiniLM-L6-v2
  name: template
pseudo_labels:
  name: none
experiment: clinic
plugins: []
out: /runs/clinic
overwrite: false
logger:
  name: none
launcher:
  name: local
