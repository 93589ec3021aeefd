name: demo
walks: 200
seed: 0
seconds: 4.0
