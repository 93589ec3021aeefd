trees: 300
min_leaf: 2
