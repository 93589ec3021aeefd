lam: 1.0 # how far a walk moves to its group
aggregator: mean # or confidence, trimmed, geometric
