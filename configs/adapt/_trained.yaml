epochs: 20
batch_size: 16 # walks, for each device
lr: 1.0e-4 # of the encoder, or of its adapters
head_lr: 1.0e-3 # of all that is new
weight_decay: 1.0e-4
lora_rank: 0 # 0 trains the whole encoder
lora_alpha: 16
lora_layers: .* # a pattern for the names of the linear and convolutional layers to adapt
bottleneck: 0 # its width; 0 is none

# The weight of each objective beside the head's own loss; 0 turns it off.
reconstruction: 0.0
alignment: 0.0
reversal: 0.0
lifting: 0.0
contrast: 0.0
masking: 0.0
temperature: 0.07 # of alignment and contrast

merge: none # or score, or average: fine-tune an expert on each cohort, then merge them
experts:
  epochs: 15
  batch_size: 96
  lr: 2.0e-6
  head_lr: 7.0e-5
  decoder_lr: 1.0e-4
