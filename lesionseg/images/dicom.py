"""Reading DICOM photos."""

import io
import warnings

import numpy as np
import PIL.Image
import pydicom
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, convert_color_space
from pydicom.uid import (
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
    JPEGBaseline8Bit,
    JPEGLossless,
    JPEGLosslessSV1,
)

from lesionseg.errors import LesionsegError
from lesionseg.images.decoding import check_pixel_limit
from lesionseg.images.finding import Source
from lesionseg.scale import Spacing, stated_spacing

# ISIC's own files break the rules for many values. Such warnings would also print patient data.
warnings.filterwarnings("ignore", "Invalid value for VR|The value length", module="pydicom")


def open_dataset(path: Source, pixels: bool = True) -> pydicom.Dataset:
    """With or without the preamble, which some archives leave out."""
    with path.open("rb") as file:
        dataset = pydicom.dcmread(file, stop_before_pixels=not pixels, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        dataset.file_meta.TransferSyntaxUID = (
            ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian
        )
    return dataset


def read_dicom(path: Source) -> tuple[PIL.Image.Image, Spacing]:
    dataset = open_dataset(path)
    if "PixelData" not in dataset or dataset.get("Modality") == "SEG":
        raise LesionsegError(f"{path.name} is a DICOM file without a photo, or is cut short.")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise LesionsegError(f"{path.name} has {frames} frames. Export them as single photos.")
    check_pixel_limit((dataset.Columns, dataset.Rows), path.name)
    picture = _decode(dataset)
    if picture.size != (dataset.Columns, dataset.Rows):
        raise LesionsegError(f"{path.name} holds a picture of another size than it states.")
    picture.info["icc_profile"] = dataset.get("ICCProfile")
    shape = _pair(dataset, "PixelAspectRatio") or (1, 1)
    return picture, stated_spacing(
        _pair(dataset, "PixelSpacing"),
        [_pair(dataset, "ImagerPixelSpacing"), _pair(dataset, "NominalScannedPixelSpacing")],
        bool(dataset.get("PixelSpacingCalibrationType")),
        shape[1] / shape[0],
        picture.size,
    )


def _pair(dataset: pydicom.Dataset, keyword: str) -> tuple[float, float] | None:
    """(width, height). DICOM gives the height first."""
    if keyword not in dataset or dataset[keyword].VM != 2:
        return None
    height, width = (float(value or 0) for value in dataset[keyword].value)
    return (width, height) if min(width, height) > 0 else None


def _as_jpeg(dataset: pydicom.Dataset) -> PIL.Image.Image:
    frame = get_frame(dataset.PixelData, 0, number_of_frames=1)
    return PIL.Image.open(io.BytesIO(frame), formats=["JPEG"])


def _decode(dataset: pydicom.Dataset) -> PIL.Image.Image:
    colours = dataset.PhotometricInterpretation
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax == JPEGBaseline8Bit and colours.startswith("YBR"):
        return _as_jpeg(dataset)  # An ordinary one, which Pillow can decode at reduced scale.
    if syntax in (JPEGLossless, JPEGLosslessSV1) and dataset.BitsStored == 8:
        pixels = np.asarray(_as_jpeg(dataset))
        if colours.startswith("YBR"):
            pixels = convert_color_space(pixels, "YBR_FULL", "RGB")
    else:
        pixels = dataset.pixel_array
    if colours == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
        bits = 8 * pixels.itemsize
    else:
        bits = dataset.BitsStored
    if bits > 8:
        pixels = pixels.clip(0) >> (bits - 8)
    pixels = pixels.astype(np.uint8, copy=False)
    return PIL.Image.fromarray(255 - pixels if colours == "MONOCHROME1" else pixels)
