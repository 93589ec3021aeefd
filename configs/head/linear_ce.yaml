class_weights: false
lr: 1.0e-3
lr_decay: 0.99
weight_decay: 1.0e-3
batch_size: 64
epochs: 80
validation: 0.15
split: people
