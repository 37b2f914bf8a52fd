algorithm:
  _target_: torch.optim.AdamW
  lr: 3.0e-3
  weight_decay: 0.05
  fused: true
encoder_lr_share: 0.3
warm_up_share: 0.05  # Of the steps. A cosine decay follows...
final_lr_share: 0.0  # ...down to this share of the rate.
average_share: 0.1  # The weights are averaged over about this share of the steps. 0 is off.
freeze_statistics: false  # Keep the batch norms' running statistics.
