"""Hydra's config groups. Installed as `lesionseg.conf`."""
