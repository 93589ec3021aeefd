defaults:
  - _trained
  - _self_

name: finetune
