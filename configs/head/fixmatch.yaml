threshold: 0.95
weight: 1.0
lr: 1.0e-2
weight_decay: 1.0e-2
steps: 200
