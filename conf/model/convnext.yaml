# @package _global_
# ConvNeXt-T with a plain decoder: slow to train, and a good teacher.
model:
  name: rmmlp
  size: 192
  pretrained: true
  encoder: tu-convnext_tiny.fb_in22k
  widths: [32, 48, 64, 128]
  meemlp: false
  dmmlp: false
  dsff: false
  burger: false
optimiser:
  algorithm:
    lr: 1.0e-3
