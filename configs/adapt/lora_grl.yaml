defaults:
  - _trained
  - _self_

name: lora_grl
lr: 1.0e-3
lora_rank: 8
bottleneck: 64
reversal: 1.0
