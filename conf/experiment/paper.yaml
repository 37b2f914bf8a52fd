# @package _global_
# The authors' recipe.
defaults:
  - override /augmentation: flips
  - override /optimiser: adam
  - override /model: paper

model:
  size: 256
augmentation:
  box_share: 0.0
optimiser:
  algorithm:
    lr: 1.0e-4
    weight_decay: 1.0e-4
  final_lr_share: 0.1
trainer:
  batch_size: 8
  max_epochs: 200
