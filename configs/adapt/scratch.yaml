defaults:
  - _trained
  - _self_

name: scratch
batch_size: 32
lr: 1.0e-3
