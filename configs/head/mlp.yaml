hidden: 64
dropout: 0.1
lr: 1.0e-3
weight_decay: 1.0e-2
batch_size: 64
epochs: 80
