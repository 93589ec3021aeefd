# The default head of an encoder that is trained. The default probe cannot serve, since it has no gradients.
head: linear_focal
