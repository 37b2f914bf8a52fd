"""Whether a lesion's area has changed between two photos of it."""
