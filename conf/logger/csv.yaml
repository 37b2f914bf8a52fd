# Writes logs/version_0/metrics.csv in the run's folder.
csv:
  _target_: lightning.pytorch.loggers.CSVLogger
  save_dir: .  # Within the run's folder.
  name: logs
