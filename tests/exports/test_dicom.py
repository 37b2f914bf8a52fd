import subprocess

import highdicom as hd
import numpy as np
import pydicom
import pytest
from helpers import program, rows, run, save, save_dicom, save_lesion

from lesionseg.datasets.drawn import draw_lesion
from lesionseg.images.masks import read_mask
from lesionseg.images.photos import read_photo

IMAGE = draw_lesion(0, (301, 203))[0]


def export(photo, out):
    """The valid objects of one photo, and its row."""
    assert run("predict", photo, "--dicom", "--out", out) == 0
    for path in (out / "dicom").iterdir():
        checked = subprocess.run([program("dciodvfy"), path], capture_output=True, errors="replace")
        assert [line for line in checked.stderr.splitlines() if "Error" in line] == [], path
        assert checked.returncode == 0
    seg, report = (pydicom.dcmread(out / "dicom" / f"{photo.stem}_{k}.dcm") for k in ("seg", "sr"))
    (row,) = rows(out / "results.csv")
    assert np.array_equal(seg.pixel_array > 0, read_mask(out / row["mask"]))
    assert "FrameOfReferenceUID" not in seg
    return seg, report, row


def measured(report):
    content = hd.sr.MeasurementReport.from_sequence([report])
    (group,) = content.get_volumetric_roi_measurement_groups()
    return {m.name.meaning: (m.value, m.unit.value) for m in group.get_measurements()}


def test_a_jpeg_gets_an_image_object_with_no_identity_or_scale(tmp_path):
    save_lesion(tmp_path / "a.jpg", size=(301, 203), orientation=6)
    seg, report, row = export(tmp_path / "a.jpg", tmp_path / "out")
    path = tmp_path / "out" / "dicom" / "a_image.dcm"
    image = pydicom.dcmread(path)
    assert np.abs(read_photo(path).image.astype(int) - IMAGE).mean() < 3
    assert seg.SourceImageSequence[0].ReferencedSOPInstanceUID == image.SOPInstanceUID
    for keyword in ("PatientName", "PatientID", "StudyDate", "ContentDate", "PixelSpacing"):
        assert not image.get(keyword)
    assert measured(report)["Area"] == (int(row["area_px"]), "{pixels}")


@pytest.mark.parametrize("sop_class", ["4", "7"])
def test_a_dicom_photo_keeps_its_patient_study_and_spacing(sop_class, tmp_path):
    source = save_dicom(
        tmp_path / "a.dcm",
        IMAGE,
        SOPClassUID=f"1.2.840.10008.5.1.4.1.1.77.1.{sop_class}",
        PatientID="T1",
        PatientName="Tést^Case",
        PixelSpacing=[0.02, 0.01],
    )
    seg, report, row = export(source, tmp_path / "out")
    for made in (seg, report):
        assert (made.PatientID, made.PatientName) == ("T1", "Tést^Case")
        assert made.StudyInstanceUID == pydicom.dcmread(source).StudyInstanceUID
    assert measured(report)["Area"] == (pytest.approx(int(row["area_px"]) * 2e-4, abs=1e-3), "mm2")
    assert "DICOM" in row["scale_source"]


def test_no_outline_is_exported_without_a_finding(tmp_path):
    photo = save(tmp_path / "a.png", np.full((51, 71, 3), (225, 185, 165), np.uint8))
    seg, report, _ = export(photo, tmp_path / "out")
    assert seg.SegmentSequence[0].SegmentLabel == "No outline found"
    assert measured(report) == {}


@pytest.mark.parametrize("name", ["ISIC_0151200", "ISIC_0165928", "ISIC_0168125"])
def test_isics_own_files_are_exported(name, real, tmp_path):
    seg, _, _ = export(real(f"formats/dicom/{name}.dcm"), tmp_path)
    assert name in seg.PatientID
    assert seg.pixel_array.any()
