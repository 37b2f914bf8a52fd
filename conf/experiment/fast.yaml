# @package _global_
# The shortest way to a good outline of dermoscopy. It learns neither the box nor bare skin.
defaults:
  - override /augmentation: mild

model:
  size: 160
trainer:
  max_epochs: 10
