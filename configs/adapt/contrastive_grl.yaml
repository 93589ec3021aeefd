defaults:
  - _trained
  - _self_

name: contrastive_grl
contrast: 1.0
temperature: 0.2
reversal: 1.0
