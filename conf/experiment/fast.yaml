# @package _global_
# The shortest way to a good outline of dermoscopy. It learns neither the box nor bare skin.
defaults:
  - override /augmentation: mild

optimiser:
  algorithm:
    lr: 3.0e-3
trainer:
  max_epochs: 20
