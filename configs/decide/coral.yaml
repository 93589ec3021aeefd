ridge: 1.0 # added to both covariances, as in the paper
