head: mlp
adapt: {name: scratch, reconstruction: 0.05, lr: 1.0e-4}
