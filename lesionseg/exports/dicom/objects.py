"""The Segmentation and the TID 1500 measurement report of one case."""

import io
import warnings
from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np
import pydicom
from highdicom import sr
from pydicom.sr.coding import Code

from lesionseg import __version__
from lesionseg.exports import wording
from lesionseg.exports.dicom.source import image_object, lasting_uid, read_source
from lesionseg.images.finding import is_dicom
from lesionseg.pages import NOTICE
from lesionseg.results.draft import Draft
from lesionseg.results.entry import Entry, StoredLesion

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


def make_dicom(draft: Draft, path: Path) -> list[bytes]:
    """The encoded image, segmentation and report. The first is empty if `path` is DICOM itself."""
    own = is_dicom(path)
    source = read_source(path) if own else image_object(draft)
    seg = _segmentation(draft, source)
    return [
        b"" if own else _encode(source),
        _encode(seg),
        _encode(_report(draft.entry, source, seg)),
    ]


def _new_series(entry: Entry, number: int) -> dict[str, Any]:
    return {
        "series_instance_uid": hd.UID(),
        "series_number": number,
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": "lesionseg",
        "manufacturer_model_name": "lesionseg",
        "software_versions": __version__,
        "device_serial_number": entry.outlines.model_hash[:12],
        "series_description": f"Lesion outline, research use. {wording.verdict(entry).label}",
        "content_qualification": "RESEARCH",
        "specific_character_set": "ISO_IR 192",
    }


def _segments(entry: Entry) -> list[tuple[str, StoredLesion | None]]:
    """A label and a lesion for each segment. DICOM numbers them from 1 without a gap."""
    lesions = sorted(entry.lesions, key=lambda lesion: lesion.number)
    labels = (description.title or "Lesion" for description in wording.describe(entry))
    return list(zip(labels, lesions, strict=True)) or [("No outline found", None)]


def _segmentation(draft: Draft, source: pydicom.Dataset) -> hd.seg.Segmentation:
    entry, outlines = draft.entry, draft.entry.outlines
    algorithm = hd.AlgorithmIdentificationSequence(
        "lesionseg", ARTIFICIAL_INTELLIGENCE, f"{__version__} model {outlines.model_hash[:12]}"
    )
    labels, descriptions = np.zeros(draft.size[::-1], np.uint8), []
    for index, (label, lesion) in enumerate(_segments(entry), 1):
        if lesion:
            region = draft.regions[lesion.number]
            labels[region.box.slices][region.pixels] = index
        descriptions.append(
            hd.seg.SegmentDescription(
                segment_number=index,
                segment_label=label,
                segmented_property_category=ABNORMAL_STRUCTURE,
                segmented_property_type=LESION,
                algorithm_type="SEMIAUTOMATIC"
                if outlines.prompts or outlines.corrected
                else "AUTOMATIC",
                algorithm_identification=algorithm,
                anatomic_regions=[SKIN],
            )
        )
    # highdicom copies the source's spacing, which may be a placeholder or have been overridden.
    source.pop("PixelSpacing", None)
    measures = None
    if scale := entry.scale:
        spacing = [float(f"{mm:.8g}") for mm in (scale.y_mm, scale.x_mm)]
        measures = hd.PixelMeasuresSequence(spacing, slice_thickness=1)
    seg = hd.seg.Segmentation(
        [source],
        labels[None],
        "BINARY",
        descriptions,
        omit_empty_frames=False,
        pixel_measures=measures,
        **_new_series(entry, 901),
    )
    seg.PatientOrientation = None  # Required where there is no frame of reference.
    return seg


def _report(entry: Entry, source: pydicom.Dataset, seg: pydicom.Dataset) -> sr.ComprehensiveSR:
    groups = []
    sources = [sr.SourceImageForSegmentation(source.SOPClassUID, source.SOPInstanceUID)]
    for index, (label, lesion) in enumerate(_segments(entry), 1):
        suffix = [str(lesion.number)] if lesion and lesion.number > 1 else []
        # dciodvfy rejects the planar template's reference to both a frame and a segment.
        group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
            sr.TrackingIdentifier(lasting_uid(entry.photo.file_hash, "lesion", *suffix), label),
            referenced_segment=sr.ReferencedSegment(
                seg.SOPClassUID, seg.SOPInstanceUID, segment_number=index, source_images=sources
            ),
            finding_type=LESION if lesion else None,
            finding_sites=[sr.FindingSite(SKIN)],
            measurements=_measurements(lesion),
        )
        group[0].ContentSequence.append(
            sr.TextContentItem(COMMENT, _comment(entry, lesion), "CONTAINS")
        )
        groups.append(group)
    device = sr.DeviceObserverIdentifyingAttributes(
        lasting_uid(entry.outlines.model_hash), "lesionseg"
    )
    context = sr.ObservationContext(observer_device_context=sr.ObserverContext(DEVICE, device))
    content = sr.MeasurementReport(context, IMAGING_PROCEDURE, groups)
    return sr.ComprehensiveSR([source, seg], content, is_complete=True, **_new_series(entry, 902))


def _comment(entry: Entry, lesion: StoredLesion | None) -> str:
    verdict = wording.lesion_verdict(entry, lesion) if lesion else wording.verdict(entry)
    cut = (
        [wording.CUT] if lesion and lesion.measurements and lesion.measurements.cut_by_frame else []
    )
    scale = [f"Scale: {entry.scale.source}."] if entry.scale else []
    return " ".join([verdict.reason, *cut, *wording.warnings_of(entry), *scale, NOTICE])


def _measurements(lesion: StoredLesion | None) -> list[sr.Measurement]:
    if not (lesion and (m := lesion.measurements)):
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
