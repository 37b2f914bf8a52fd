algorithm:
  _target_: torch.optim.Adam
  lr: 2.0e-4
  weight_decay: 0.0
  fused: true
encoder_lr_share: 1.0
warm_up_share: 0.0
final_lr_share: 0.0
average_share: 0.0
freeze_statistics: false
