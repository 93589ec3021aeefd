lr: 1.0e-3
epochs: 1
batch_size: 32 # walks
