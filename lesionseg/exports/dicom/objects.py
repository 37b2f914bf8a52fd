"""The Segmentation and the TID 1500 measurement report of one case."""

import io
import warnings
from pathlib import Path
from typing import Any

import highdicom as hd
import pydicom
from highdicom import sr
from pydicom.sr.coding import Code

from lesionseg import __version__
from lesionseg.geometry import Mask
from lesionseg.images.decoding import explaining
from lesionseg.images.finding import is_dicom
from lesionseg.outputs import wording
from lesionseg.outputs.dicom.source import image_object, lasting_uid, read_source
from lesionseg.pages import NOTICE
from lesionseg.record import Entry

ABNORMAL_STRUCTURE = Code("49755003", "SCT", "Morphologically Abnormal Structure")
LESION = Code("52988006", "SCT", "Lesion")
SKIN = Code("39937001", "SCT", "Skin")
AREA = Code("42798000", "SCT", "Area")
PERIMETER = Code("131191004", "SCT", "Perimeter")
LONG_AXIS = Code("103339001", "SCT", "Long axis")
SHORT_AXIS = Code("103340004", "SCT", "Short axis")
COMMENT = Code("121106", "DCM", "Comment")
DEVICE = sr.CodedConcept("121007", "DCM", "Device")
IMAGING_PROCEDURE = Code("363679005", "SCT", "Imaging procedure")
ARTIFICIAL_INTELLIGENCE = Code("123110", "DCM", "Artificial Intelligence")
MM, MM2 = Code("mm", "UCUM", "millimeter"), Code("mm2", "UCUM", "square millimeter")
PIXELS = Code("{pixels}", "UCUM", "pixels")

# It would print the patient's name, which is the source's to spell.
warnings.filterwarnings("ignore", "The string .* is unlikely to represent the intended person")


def make_dicom(entry: Entry, mask: Mask, path: Path) -> dict[str, bytes]:
    """The encoded `seg` and `sr`, after an `image` if the photo at `path` is not DICOM itself."""
    objects: dict[str, pydicom.Dataset] = {}
    with explaining(path, "cannot be exported as DICOM"):
        if is_dicom(path):
            source = read_source(path)
        else:
            source = objects["image"] = image_object(path, entry.photo_hash)
        objects["seg"] = _segmentation(entry, mask, source)
        objects["sr"] = _report(entry, source, objects["seg"])
        return {kind: _encode(dataset) for kind, dataset in objects.items()}


def _new_series(entry: Entry, number: int) -> dict[str, Any]:
    return {
        "series_instance_uid": hd.UID(),
        "series_number": number,
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": "lesionseg",
        "manufacturer_model_name": "lesionseg",
        "software_versions": __version__,
        "device_serial_number": entry.model_hash[:12],
        "series_description": f"Lesion outline, research use. {wording.verdict(entry).label}",
        "content_qualification": "RESEARCH",
        "specific_character_set": "ISO_IR 192",
    }


def _segmentation(entry: Entry, mask: Mask, source: pydicom.Dataset) -> hd.seg.Segmentation:
    helped = entry.box or (entry.review and entry.review.corrected)
    segment = hd.seg.SegmentDescription(
        segment_number=1,
        segment_label="Lesion" if entry.measurements else "No outline found",
        segmented_property_category=ABNORMAL_STRUCTURE,
        segmented_property_type=LESION,
        algorithm_type="SEMIAUTOMATIC" if helped else "AUTOMATIC",
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            "lesionseg", ARTIFICIAL_INTELLIGENCE, f"{__version__} model {entry.model_hash[:12]}"
        ),
        anatomic_regions=[SKIN],
    )
    seg = hd.seg.Segmentation(
        [source],
        mask[None],
        "BINARY",
        [segment],
        omit_empty_frames=False,
        **_new_series(entry, 901),
    )
    seg.PatientOrientation = None  # Required where there is no frame of reference.
    return seg


def _report(entry: Entry, source: pydicom.Dataset, seg: pydicom.Dataset) -> sr.ComprehensiveSR:
    # dciodvfy rejects the planar template's reference to both a frame and a segment.
    group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(lasting_uid(entry.photo_hash, "lesion"), "Outline"),
        referenced_segment=sr.ReferencedSegment(
            seg.SOPClassUID,
            seg.SOPInstanceUID,
            segment_number=1,
            source_images=[
                sr.SourceImageForSegmentation(source.SOPClassUID, source.SOPInstanceUID)
            ],
        ),
        finding_type=LESION if entry.measurements else None,
        finding_sites=[sr.FindingSite(SKIN)],
        measurements=_measurements(entry),
    )
    scale = [f"Scale: {entry.scale.source}."] if entry.scale else []
    comment = " ".join([wording.verdict(entry).reason, *wording.warnings_of(entry), *scale, NOTICE])
    group[0].ContentSequence.append(sr.TextContentItem(COMMENT, comment, "CONTAINS"))
    device = sr.DeviceObserverIdentifyingAttributes(lasting_uid(entry.model_hash), "lesionseg")
    context = sr.ObservationContext(observer_device_context=sr.ObserverContext(DEVICE, device))
    content = sr.MeasurementReport(context, IMAGING_PROCEDURE, [group])
    return sr.ComprehensiveSR([source, seg], content, is_complete=True, **_new_series(entry, 902))


def _measurements(entry: Entry) -> list[sr.Measurement]:
    if not (m := entry.measurements):
        return []
    sizes = (
        (AREA, m.area_mm2, MM2, m.area_px),
        (PERIMETER, m.perimeter_mm, MM, m.perimeter_px),
        (LONG_AXIS, m.diameter_mm, MM, m.diameter_px),
        (SHORT_AXIS, m.width_mm, MM, m.width_px),
    )
    return [
        sr.Measurement(name, round(px, 1), PIXELS)
        if mm is None
        else sr.Measurement(name, round(mm, 3), unit)
        for name, mm, unit, px in sizes
    ]


def _encode(dataset: pydicom.Dataset) -> bytes:
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()
