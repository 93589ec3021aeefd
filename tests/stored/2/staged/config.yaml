# The resolved configuration of a gait-zoo run.
encoder:
  name: gait_ratios
weights: auto
pool: joint_mean
head:
  name: nca
  C: 1.0
  components: 8
  iterations: 30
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
  fuse: probabilities
  frozen: false
decide:
  name: pca_denoise+thresholds
  per_cohort: false
  pca_denoise:
    components: 16
  thresholds: {}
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
out: /runs/staged
overwrite: false
logger:
  name: none
launcher:
  name: local
