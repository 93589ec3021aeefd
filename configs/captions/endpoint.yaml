defaults:
  - _common
  - _self_

name: endpoint
url: null # an OpenAI-compatible server, as in https://HOST/v1; its key is read from ZOO_API_KEY
model: null
timeout: 120.0 # seconds
retries: 3
