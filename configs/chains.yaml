# Names for chains of decision stages.
argmax: []
mocha_first: [centre, subject_mean, subject_neighbours, operating_point]
after_centring: [subject_mean, subject_neighbours, operating_point]
