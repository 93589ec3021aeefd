defaults:
  - _trained
  - _self_

name: lora
lr: 1.0e-3
lora_rank: 8
