# Branch B of the system that came third in MoCha 2026.
head: mlp
adapt: {name: scratch, reconstruction: 0.02, alignment: 1.0}
