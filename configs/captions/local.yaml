defaults:
  - _common
  - _self_

name: local
model: Qwen/Qwen2.5-7B-Instruct
max_tokens: 96
