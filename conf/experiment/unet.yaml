# @package _global_
# The baseline: smp's U-Net on ResNet-34 with the recipe that is usual for it.
defaults:
  - override /model: unet
  - override /optimiser: adam

trainer:
  max_epochs: 15
