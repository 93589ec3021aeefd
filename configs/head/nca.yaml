C: 1.0
components: 8
iterations: 30
