# The resolved configuration of a gait-zoo run.
encoder:
  name: gait_ratios
weights: auto
pool: joint_mean
head:
  name: logistic_cv
  strengths:
  - 1.0e-05
  - 0.0001
  - 0.001
  - 0.01
  - 0.1
  - 1.0
  - 10.0
  - 100.0
  folds: 4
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
  subjects: shared
  max_clips: null
  min_train_frames: 0
  resample: interpolate
  place: true
  name: manifest
  path: /data/front.csv
body: builtin
augment: none
precision: auto
ensemble:
  seeds: 1
  views: null
  fuse: probabilities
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
experiment: null
plugins: []
out: /runs/front
overwrite: false
logger:
  name: none
launcher:
  name: local
