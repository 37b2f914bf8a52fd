"""The files of one case."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from lesionseg.geometry import Mask
from lesionseg.images.masks import decode_mask
from lesionseg.images.overlay import draw_overlay
from lesionseg.images.photos import Photo, encode_jpeg, read_photo
from lesionseg.measure import measure
from lesionseg.outputs.folder import DICOM_FILES, OutputFolder, product_file
from lesionseg.record import Entry


def make_products(
    products: Collection[str], entry: Entry, photo: Photo, mask: Mask, source: Path
) -> dict[str, bytes]:
    """The content of each file by its path in the output folder. `source` is the photo's file."""
    files = {}
    if "overlay" in products or "pdf" in products:
        overlay = encode_jpeg(draw_overlay(photo.image, mask))
        files[product_file(entry, "overlay")] = overlay
    # Both libraries are slow to import, so only those who ask for their formats wait.
    if "pdf" in products:
        from lesionseg.outputs.pdf import make_pdf

        files[product_file(entry, "pdf")] = make_pdf(entry, encode_jpeg(photo.image), overlay)
    if "dicom" in products:
        from lesionseg.outputs.dicom import make_dicom

        for kind, content in make_dicom(entry, mask, source).items():
            files[DICOM_FILES[kind].format(entry.name)] = content
    return files


def complete(entry: Entry, folder: OutputFolder) -> Entry:
    """Write the files that a case lacks, from its stored outline."""
    files = {}
    if missing := folder.missing(entry):
        source, mask_png = folder.unchanged_photo(entry), folder.mask_png(entry)
        photo, mask = read_photo(source), decode_mask(mask_png)
        entry = replace(entry, measurements=measure(mask, photo.image, entry.scale))
        files = {entry.mask_file: mask_png} | make_products(missing, entry, photo, mask, source)
    folder.add(entry, files)
    return entry
