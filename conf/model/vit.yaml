# @package _global_
# DINOv2-S with a light decoder.
model:
  name: vit
  size: 160
  pretrained: true
  encoder: vit_small_patch14_dinov2.lvd142m
  patch: 14  # The encoder's patch size.
  width: 64  # Of the decoder.
optimiser:
  algorithm:
    lr: 1.0e-3
  encoder_lr_share: 0.03  # At a ResNet's rate it forgets its pretraining.
