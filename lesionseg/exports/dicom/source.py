"""The DICOM image that a segmentation refers to: the user's own, or one made from a photo."""

import re
import uuid
from pathlib import Path

import highdicom as hd
import pydicom
from pydicom.encaps import encapsulate
from pydicom.uid import JPEGBaseline8Bit, VLPhotographicImageStorage

from lesionseg.errors import LesionsegError
from lesionseg.images.dicom import open_dataset
from lesionseg.images.photos import FULL_SIZE, encode_jpeg
from lesionseg.results.draft import Draft

# highdicom copies these from the source, and DICOM lets each of them be empty.
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime"),
)
# A value of another form, such as the sex "U", is as good as unknown, and highdicom refuses it.
_FORMS = {
    "PatientSex": "[MFO]",
    "PatientBirthDate": r"\d{4}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])",
    "StudyDate": r"\d{4}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])",
    "StudyTime": r"([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?",
}
_UIDS = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")


def lasting_uid(*parts: str) -> hd.UID:
    """The same for the same `parts`, so that exporting twice does not file two copies."""
    return hd.UID.from_uuid(str(uuid.uuid5(uuid.NAMESPACE_OID, "/".join(["lesionseg", *parts]))))


def read_source(path: Path) -> pydicom.Dataset:
    source = open_dataset(path, pixels=False)
    for keyword in _UIDS:
        if not source.get(keyword):
            raise LesionsegError(f"{path.name} has no {keyword} for a segmentation to refer to.")
    # ISIC's files have quote marks in UIDs and codes. Those in a patient's ID stay: it must match.
    for keyword in (*_UIDS, "Modality"):
        if source.get(keyword):
            setattr(source, keyword, source.get(keyword).strip('"'))
    for keyword in _MAY_BE_EMPTY:
        source.setdefault(keyword, None)
    for keyword, form in _FORMS.items():
        if not re.fullmatch(form, str(source.get(keyword) or "")):
            setattr(source, keyword, None)
    source.pop("FrameOfReferenceUID", None)  # A photo has no position in the patient's space.
    return source


def image_object(draft: Draft) -> pydicom.Dataset:
    """The upright photo as a VL Photographic Image, with no patient, date or scale."""
    photo, photo_hash = draft.photo, draft.entry.photo.file_hash
    assert photo is not None
    image = hd.SOPClass(
        study_instance_uid=lasting_uid(photo_hash, "study"),
        series_instance_uid=lasting_uid(photo_hash, "series"),
        series_number=1,
        sop_instance_uid=lasting_uid(photo_hash, "image"),
        sop_class_uid=VLPhotographicImageStorage,
        instance_number=1,
        modality="XC",
        transfer_syntax_uid=JPEGBaseline8Bit,
    )
    for keyword in ("ContentDate", "ContentTime", "SeriesDate", "SeriesTime"):
        image.pop(keyword, None)  # highdicom has put the present here, not when it was taken.
    image.ImageType = ["DERIVED", "SECONDARY"]
    image.Laterality = None
    image.PatientOrientation = None
    image.AcquisitionContextSequence = []
    image.Columns = photo.size[0]
    image.Rows = photo.size[1]
    image.SamplesPerPixel = 3
    image.PhotometricInterpretation = "YBR_FULL_422"
    image.PlanarConfiguration = 0
    image.BitsAllocated = 8
    image.BitsStored = 8
    image.HighBit = 7
    image.PixelRepresentation = 0
    image.LossyImageCompression = "01"
    image.LossyImageCompressionMethod = "ISO_10918_1"
    image.add_new(
        "PixelData", "OB", encapsulate([encode_jpeg(photo.detailed(FULL_SIZE), quality=95)])
    )
    return image
