# @package _global_
# A slow, accurate model for --teacher. It labels close-up photos, so it learns no prompts.
defaults:
  - override /model: vit
  - override /augmentation: strong

model:
  size: 224
augmentation:
  box_share: 0.0
  bare_share: 0.0
optimiser:
  encoder_lr_share: 0.04
trainer:
  max_epochs: 8
