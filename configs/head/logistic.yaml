C: 1.0 # inverse strength of the L2 penalty
