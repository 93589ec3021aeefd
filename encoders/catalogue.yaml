# The built-in encoders, and the module that registers each.
motionagformer_xs: {module: motionagformer, random_on_demo: true}
motionagformer_s: {module: motionagformer, random_on_demo: true}
motionagformer_b: {module: motionagformer, random_on_demo: true}
motionagformer_l: {module: motionagformer, random_on_demo: true}
