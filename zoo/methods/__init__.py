"""Ways to fit a model on walks: the probe, end-to-end training, and ensembles."""
