defaults:
  - _descent
  - _self_

penalty: 10.0
