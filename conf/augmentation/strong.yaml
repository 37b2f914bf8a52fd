defaults:
  - flips
  - _self_

bare_share: 0.12
close_up_share: 0.2
geometry:
  - _target_: albumentations.D4
  - _target_: albumentations.Affine
    rotate: [-45, 45]
    scale: [0.8, 1.5]
    translate_percent: [-0.08, 0.08]
    keep_ratio: true
    balanced_scale: true
    mask_interpolation: 1  # Linear
    border_mode: 4  # Mirrored
    p: 0.75
appearance:
  - _target_: lesionseg.training.augment.artefacts.Hair
    p: 0.15
  - _target_: lesionseg.training.augment.artefacts.DarkSkin
    p: 0.15
  - _target_: lesionseg.training.augment.artefacts.Glints
    p: 0.15
  - _target_: lesionseg.training.augment.artefacts.Shading
    p: 0.3
  - _target_: lesionseg.training.augment.artefacts.Camera
    p: 0.8
  - _target_: albumentations.OneOf
    p: 0.4
    transforms:
      - _target_: albumentations.GaussianBlur
        sigma_limit: [0.4, 1.4]
      - _target_: albumentations.Sharpen
        alpha: [0.2, 0.7]
        lightness: [1, 1]
  - _target_: lesionseg.training.augment.artefacts.Vignette
    p: 0.15
  - _target_: albumentations.ToGray
    p: 0.03
