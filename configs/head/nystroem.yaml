C: 10.0
landmarks: 256
gamma: 0.5
