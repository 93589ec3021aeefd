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
  name: gait_parameters+poseformerv2
weights: auto
pool: joint_mean
precision: auto
head:
  name: logistic
  C: 1.0
ensemble:
  seeds: 1
  views: null
decide:
  name: logit_adjustment+subject_mean
  per_cohort: false
  logit_adjustment:
    tau: 0.4
  subject_mean:
    lam: 1.0
    aggregator: mean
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
  name: frozen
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
members:
- encoder:
    name: gait_parameters
  weights: auto
  pool: joint_mean
  head:
    name: logistic
    C: 1.0
  adapt:
    name: frozen
- encoder:
    name: poseformerv2
  weights: auto
  pool: joint_mean
  head:
    name: logistic
    C: 1.0
  adapt:
    name: frozen
