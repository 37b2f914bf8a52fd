"""Finding, reading and encoding photos and masks."""
