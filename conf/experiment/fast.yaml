# @package _global_
# The shortest way to a good outline of dermoscopy. It learns neither the box nor bare skin.
defaults:
  - override /augmentation: mild
  - override /model: paper

model:
  size: 160
trainer:
  max_epochs: 20
