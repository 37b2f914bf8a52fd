# ConvNeXt-T with a plain decoder: slow to train, and a good teacher.
defaults:
  - rmmlp
  - _self_

encoder: tu-convnext_tiny.fb_in22k
meemlp: false
dmmlp: false
dsff: false
burger: false
