# The recipe of the MoCha 2026 winner.
alpha: 1.0
gamma: 1.0
lr: 1.0e-3
lr_decay: 0.99 # per epoch
weight_decay: 1.0e-3
batch_size: 64
epochs: 80 # at most; the count is chosen on the validation share
validation: 0.15
split: people # or rows, which puts augmented copies of a walk on both sides
