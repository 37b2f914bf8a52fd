# DINOv2-S with a light decoder.
name: vit
size: 160
pretrained: true
encoder: vit_small_patch14_dinov2.lvd142m
patch: 14  # The encoder's patch size.
width: 64  # Of the decoder.
