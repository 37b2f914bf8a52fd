# RMMLP on VGG-16.
defaults:
  - rmmlp
  - _self_

encoder: tu-vgg16.tv_in1k
