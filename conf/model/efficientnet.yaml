# RMMLP on EfficientNet-B0, which is the default.
defaults:
  - rmmlp
