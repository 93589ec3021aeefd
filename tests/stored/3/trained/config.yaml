# The resolved configuration of a gait-zoo run.
encoder:
  name: bigru
  hidden: 4
  frames: 40
  representation: side_motion
  fps: 25.0
weights: auto
pool: joint_mean
head:
  name: mlp
  hidden: 64
  dropout: 0.1
adapt:
  name: scratch
  epochs: 2
  batch_size: 32
  lr: 0.001
  head_lr: 0.001
  weight_decay: 0.0001
  lora_rank: 0
  lora_alpha: 16
  lora_layers: .*
  bottleneck: 0
  reconstruction: 0.05
  alignment: 0.0
  reversal: 0.0
  lifting: 0.0
  contrast: 0.0
  masking: 0.0
  temperature: 0.07
  merge: none
  experts:
    epochs: 2
    batch_size: 96
    lr: 2.0e-06
    head_lr: 7.0e-05
    decoder_lr: 0.0001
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
  path: /data/side.csv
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
  max_epochs: 2
captions:
  path: null
  embedder: sentence-transformers/all-MiniLM-L6-v2
  name: template
pseudo_labels:
  name: none
experiment: null
plugins: []
out: /runs/trained
overwrite: false
logger:
  name: none
launcher:
  name: local
