# The winner's system built up step by step, as in its Table 3: `zoo compare experiment=mocha_ladder`.
encoder: motionagformer_s
data:
  resample: stride
  place: false
  min_train_frames: 30
precision: float32
rungs: # each keeps the settings of those above it
  plain probe: {head: logistic}
  + recipe: {head: linear_focal, augment: mocha_first}
  + centring and operating point: {decide: centre+operating_point}
  + subject mean: {decide: centre+subject_mean+operating_point}
  + neighbours: {decide: mocha_first}
