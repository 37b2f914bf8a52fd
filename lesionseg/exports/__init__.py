"""The folder that `predict` writes and `review` keeps up to date."""
