C: 1.0
domain_C: 0.01 # of the classifier that tells test from training
clip: 5.0 # the largest odds
