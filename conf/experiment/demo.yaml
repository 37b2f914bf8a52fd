# @package _global_
# Small, and from scratch so that nothing is downloaded. Enough for drawn lesions only.
defaults:
  - override /model: resnet
  - override /augmentation: strong

model:
  size: 96
  pretrained: false
optimiser:
  algorithm:
    lr: 1.0e-3
  encoder_lr_share: 1.0
trainer:
  batch_size: 8
  max_epochs: 8
