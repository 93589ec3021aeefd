# The default probe is solved, and cannot train with an encoder. This is the head of one that names no other.
head: linear_focal
