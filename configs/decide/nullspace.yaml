iterations: 8
