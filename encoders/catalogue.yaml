# The built-in encoders, and the module that registers each.
motionagformer_xs: {module: motionagformer}
motionagformer_s: {module: motionagformer}
motionagformer_b: {module: motionagformer}
motionagformer_l: {module: motionagformer}
