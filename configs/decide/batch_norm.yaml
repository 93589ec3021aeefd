rounds: 3
