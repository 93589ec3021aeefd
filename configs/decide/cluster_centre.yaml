k: 3
c: 0.9
tau: 0.5
