defaults:
  - _descent
  - _self_

penalty: 1.0
