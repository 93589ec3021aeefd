# What `zoo pretrain` does by default.
defaults:
  - _trained
  - _self_

name: self_supervised
batch_size: 32
lr: 1.0e-3
masking: 1.0
contrast: 1.0
temperature: 0.2
