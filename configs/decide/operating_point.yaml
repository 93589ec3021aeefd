tau: 0.5
