# Needs the package tensorboard.
tensorboard:
  _target_: lightning.pytorch.loggers.TensorBoardLogger
  save_dir: .  # Within the run's folder.
  name: logs
