# The resolved configuration of a gait-zoo run.
experiment: null
plugins: []
data:
  extra: null
  classes: null
  max_clips: 1
  min_train_frames: 0
  resample: interpolate
  place: true
  name: demo
  walks: 20
  seed: 0
  seconds: 4.0
body: builtin
augment: none
encoder:
  name: bigru_text
  hidden: 4
  representation: side_motion
weights: auto
pool: joint_mean
precision: auto
head:
  name: mlp
  hidden: 4
  dropout: 0.1
  lr: 0.001
  weight_decay: 0.01
  batch_size: 64
  epochs: 80
ensemble:
  seeds: 1
  views: null
decide:
  name: argmax
  per_cohort: false
protocol:
  name: kfold
  seed: 0
  k: 2
  official: true
seeds: 1
seed: 0
trainer:
  accelerator: auto
out: null
overwrite: false
adapt:
  epochs: 3
  batch_size: 32
  lr: 0.001
  head_lr: 0.05
  weight_decay: 0.0001
  lora_rank: 0
  lora_alpha: 16
  lora_layers: .*
  bottleneck: 3
  reconstruction: 0.02
  alignment: 1.0
  reversal: 0.0
  lifting: 0.0
  contrast: 0.0
  temperature: 0.07
  merge: none
  experts:
    epochs: 15
    batch_size: 96
    lr: 2.0e-06
    head_lr: 7.0e-05
    decoder_lr: 0.0001
  name: scratch
captions:
  path: null
  embedder: sentence-transformers/all-MiniLM-L6-v2
  name: template
pseudo_labels:
  name: none
logger:
  name: none
launcher:
  name: local
