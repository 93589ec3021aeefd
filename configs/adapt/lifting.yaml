defaults:
  - _trained
  - _self_

name: lifting
lifting: 1.0
