# Under the focal recipe a few features stay near their start, which would flatter every deep model.
head: logistic
encoder: {representation: measures}
