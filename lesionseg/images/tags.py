"""When a photo was taken, and with what camera."""

import hashlib
import re
from typing import NamedTuple

from PIL.ExifTags import IFD, Base

from lesionseg.errors import LesionsegError
from lesionseg.images.decoding import explaining, open_picture
from lesionseg.images.finding import Source, is_dicom
from lesionseg.parallel import load_module

_MOMENT = re.compile(r"((?:19|20)\d\d):?(0[1-9]|1[0-2]):?(0[1-9]|[12]\d|3[01])(.*)")


class Tags(NamedTuple):
    taken: str = ""
    """YYYY-MM-DD, and then the time as the file gives it."""
    camera: str = ""
    """A one-way mark of the camera, its lens and its zoom."""


def read_tags(path: Source) -> Tags:
    """Whatever is missing or unreadable is empty."""
    try:
        moment, camera = _of_dicom(path) if is_dicom(path) else _of_exif(path)
    except LesionsegError:
        return Tags()
    found = _MOMENT.fullmatch(str(moment or "").strip("\0 "))
    return Tags(
        "{}-{}-{}{}".format(*found.groups()) if found else "",
        hashlib.sha256(ascii(camera).encode()).hexdigest()[:12] if any(camera) else "",
    )


def _of_exif(path: Source) -> tuple[object, list[object]]:
    with open_picture(path) as picture:
        exif = picture.getexif()
        tags = {**exif, **exif.get_ifd(IFD.Exif)}
    camera = (Base.Make, Base.Model, Base.BodySerialNumber, Base.FocalLength, Base.DigitalZoomRatio)
    # The plain DateTime is that of the last edit, and would put visits in the wrong order.
    return tags.get(Base.DateTimeOriginal) or tags.get(Base.DateTimeDigitized), list(
        map(tags.get, camera)
    )


def _of_dicom(path: Source) -> tuple[object, list[object]]:
    with explaining(path):
        dataset = load_module("lesionseg.images.dicom").open_dataset(path, pixels=False)
        days = ("AcquisitionDateTime", "AcquisitionDate", "ContentDate", "StudyDate")
        camera = ("Manufacturer", "ManufacturerModelName", "DeviceSerialNumber")
        return next(filter(None, map(dataset.get, days)), None), list(map(dataset.get, camera))
