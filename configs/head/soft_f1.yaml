defaults:
  - _descent
  - _self_
