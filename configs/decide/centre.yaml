c: 0.9 # the share of the test mean that is subtracted
