# The built-in encoders, as `zoo list` shows them without importing torch. A test holds this to the code.
#
# takes: the least that a walk must hold. random_on_demo: `weights=auto` downloads nothing on the demo.
# on_2d: the representation that it reads instead when some walks are 2D.

motionagformer_xs: &motionagformer
  module: motionagformer
  input: side_view
  frames: 27
  takes: 2D
  parameters: 2239992
  weights: Human3.6M
  licence: Apache-2.0
  random_on_demo: true
motionagformer_s: {<<: *motionagformer, frames: 81, parameters: 4815580}
motionagformer_b: {<<: *motionagformer, frames: 243, parameters: 11722272}
motionagformer_l: {<<: *motionagformer, frames: 243, parameters: 19005572}

# Trained from scratch.

# General-purpose models.

# Floors.
