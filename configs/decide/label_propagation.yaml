k: 10
alpha: 0.5 # the share that a walk takes from its neighbours
