tau: 0.4
