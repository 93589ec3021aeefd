name: wandb
project: gait-zoo
entity: null # your default one
group: null # the name of the study's or run's folder
walks: false # also upload each walk's prediction
