# RMMLP on MobileNetV3-Large.
defaults:
  - rmmlp
  - _self_

encoder: tu-mobilenetv3_large_100.ra_in1k
