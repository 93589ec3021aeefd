defaults:
  - _common
  - _self_

name: template
