factors: [1, 1, 1, 1] # one for each class
