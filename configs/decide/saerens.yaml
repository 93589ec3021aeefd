iterations: 100
