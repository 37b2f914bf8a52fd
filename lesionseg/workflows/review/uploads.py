"""Photos dropped on the page."""

import hashlib
import re
import tempfile
from pathlib import Path, PureWindowsPath

import cv2

from lesionseg.files import write_file
from lesionseg.images.finding import is_dicom
from lesionseg.images.photos import FULL_SIZE, read_photo
from lesionseg.inference.segmenter import Segmenter
from lesionseg.outputs.folder import OutputFolder
from lesionseg.outputs.inputs import Input
from lesionseg.outputs.predict import Options, outline_all
from lesionseg.record import Entry

MAX_UPLOAD_MB = 200


def add_photo(content: bytes, name: str, folder: OutputFolder, segmenter: Segmenter) -> Entry:
    """Keep the photo in `uploads/` and outline it. A file that is no photo leaves no trace."""
    # Windows paths split at both kinds of slash.
    name = (
        re.sub(r'[<>:"|?*\x00-\x1f]', "_", PureWindowsPath(name).name).strip(". ")[-60:] or "photo"
    )
    stem = hashlib.sha256(content).hexdigest()[:16]
    with tempfile.TemporaryDirectory() as scratch:
        received = Path(scratch, name)
        received.write_bytes(content)
        image, suffix = read_photo(received, FULL_SIZE).image, ".dcm"
        if not is_dicom(received):
            # Only the pixels are kept: an output folder is passed on, and must hold no EXIF or GPS.
            png = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
            content, suffix = png.tobytes(), ".png"
    path = folder.path / "uploads" / f"{stem}{suffix}"
    write_file(path, content)
    # The folder's scale is not passed on, since this photo may be from another camera.
    products = tuple({"overlay", *folder.read_settings().get("products", ())})
    (entry,) = outline_all(iter([Input(path, name)]), folder, segmenter, Options(products))
    return entry
