C: 0.1
subsamples: 10
least: 10 # rows of each cohort and class
