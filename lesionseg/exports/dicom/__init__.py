"""A case as DICOM objects."""

from lesionseg.outputs.dicom.objects import make_dicom

__all__ = ["make_dicom"]
