# For a clinic's own recordings: small, quick on a CPU, and the same under every seed.
encoder: gaitgraph+gait_ratios
ensemble:
  fuse: features
head: logistic
