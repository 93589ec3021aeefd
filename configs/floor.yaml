# What every run is set beside, on the same folds.
encoder: gait_speed
head: logistic
trainer.accelerator: cpu
