# RMMLP on ResNet-18.
defaults:
  - rmmlp
  - _self_

encoder: tu-resnet18.a1_in1k
