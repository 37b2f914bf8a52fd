# @package _global_
# Small, and from scratch so that nothing is downloaded. Enough for drawn lesions only.
model:
  size: 96
  pretrained: false
optimiser:
  encoder_lr_share: 1.0
trainer:
  batch_size: 8
  max_epochs: 8
