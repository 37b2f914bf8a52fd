# RMMLP on EfficientNet-B0.
defaults:
  - rmmlp
  - _self_

encoder: tu-efficientnet_b0.ra_in1k
