"""A case as DICOM objects."""

from lesionseg.exports.dicom.objects import make_dicom

__all__ = ["make_dicom"]
