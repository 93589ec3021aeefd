defaults:
  - _trained
  - _self_

name: scratch
epochs: 40
batch_size: 32
lr: 1.0e-3
