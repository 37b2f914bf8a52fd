"""Finding a dermatoscope's reticle or a paper ruler in a photo, and reading the scale from it."""

from lesionseg.ruler.reading import read_ruler

__all__ = ["read_ruler"]
