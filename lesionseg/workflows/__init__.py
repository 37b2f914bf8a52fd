"""What the commands do with a results folder."""
