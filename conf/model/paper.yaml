# RMMLP with the paper's blocks and no others, on ResNet-18.
defaults:
  - resnet
  - _self_

detail: false
