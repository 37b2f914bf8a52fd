"""From data sets and a config to a finished run folder."""
