k: 5 # people, the one being graded among them
lam: 0.4
