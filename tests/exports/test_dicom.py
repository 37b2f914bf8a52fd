import http.client
import io
import json
import socket
import subprocess

import highdicom as hd
import numpy as np
import pydicom
import pytest
from helpers import command, draw_moles, program, rows, run, save, save_dicom, save_lesion

from lesionseg.datasets.drawn import draw_lesion
from lesionseg.images.mask_reading import read_mask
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
    frames = seg.pixel_array.reshape(-1, seg.Rows, seg.Columns)
    assert np.array_equal(frames.any(0), read_mask(out / row["mask"]))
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


def test_each_lesion_is_a_segment_with_its_own_measurements(tmp_path):
    photo, out = save(tmp_path / "a.png", draw_moles(1, 2, 4)[0]), tmp_path / "out"
    seg, report, _ = export(photo, out)
    areas = [int(row["area_px"]) for row in rows(out / "lesions.csv")]
    assert [segment.SegmentLabel for segment in seg.SegmentSequence] == [
        f"Lesion {n}" for n in "123"
    ]
    assert (seg.pixel_array > 0).sum((1, 2)).tolist() == areas
    groups = hd.sr.MeasurementReport.from_sequence([report]).get_volumetric_roi_measurement_groups()
    assert [group.get_measurements()[0].value for group in groups] == areas


def spacing_of(seg):
    measures = seg.SharedFunctionalGroupsSequence[0].get("PixelMeasuresSequence")
    return measures and measures[0].get("PixelSpacing")


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"PixelSpacing": [1, 1]}, "placeholder"),
        ({"PixelSpacing": [0.3528, 0.3528]}, "placeholder"),
        ({"PixelSpacing": [0.004, 0.004], "ImagerPixelSpacing": [0.004, 0.004]}, "sensor"),
    ],
)
def test_a_spacing_that_is_no_scale_gives_no_millimetres(attributes, words, tmp_path):
    seg, _, row = export(save_dicom(tmp_path / "a.dcm", IMAGE, **attributes), tmp_path / "out")
    assert (row["diameter_mm"], spacing_of(seg)) == ("", None)
    assert words in row["reason"]


def test_a_segmentation_has_the_scale_that_was_used(tmp_path):
    source = save_dicom(tmp_path / "a.dcm", IMAGE, PixelSpacing=[0.02, 0.02])
    run("predict", source, "--out", tmp_path / "out", "--mm-per-pixel", 0.07)
    assert spacing_of(export(source, tmp_path / "out")[0]) == [0.07, 0.07]


def test_oblong_pixels_are_measured_on_the_skin(tmp_path):
    squeezed = save_dicom(tmp_path / "a.dcm", IMAGE[::2].copy(), PixelAspectRatio=[2, 1])
    found = []
    for path in (squeezed, save(tmp_path / "b.png", IMAGE)):
        run("predict", path, "--out", tmp_path / path.stem, "--mm-per-pixel", 0.1)
        found.append(float(rows(tmp_path / path.stem / "results.csv")[0]["area_mm2"]))
    assert found[0] == pytest.approx(found[1], rel=0.06)


def test_odd_patient_values_are_exported_as_unknown(tmp_path):
    with pytest.warns(UserWarning):
        source = save_dicom(tmp_path / "a.dcm", IMAGE, PatientSex="U", PatientBirthDate="00000000x")
    assert not export(source, tmp_path / "out")[0].PatientSex


def test_a_failed_export_costs_nothing_else(tmp_path, capsys):
    source, out = save_dicom(tmp_path / "a.dcm", IMAGE, StudyInstanceUID=""), tmp_path / "out"
    assert run("predict", source, "--out", out, "--dicom", "--pdf") == 1
    assert "has no StudyInstanceUID" in capsys.readouterr().err
    assert rows(out / "results.csv")[0]["area_px"]
    assert {path.parent.name for path in out.glob("*/a*")} == {"masks", "overlays", "pdf"}


def test_reading_and_exporting_dicom_at_once_from_cold(tmp_path):
    save(tmp_path / "in" / "a.png", IMAGE)
    save_dicom(tmp_path / "in" / "b.dcm", IMAGE)
    subprocess.run(
        command("predict", tmp_path / "in", "--dicom", "--out", tmp_path / "o"), check=True
    )


def test_an_archive_stores_the_objects_and_gives_the_mask_back(tmp_path):
    save_lesion(tmp_path / "a.jpg", size=(301, 203))
    seg, _, row = export(tmp_path / "a.jpg", tmp_path / "out")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"HttpPort": port, "DicomServerEnabled": False, "RemoteAccessAllowed": False}
    (tmp_path / "orthanc.json").write_text(json.dumps(settings))

    def ask(path, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("POST" if body else "GET", path, body)
        return connection.getresponse().read()

    words = [program("Orthanc"), "orthanc.json"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as archive:
        try:
            next(line for line in archive.stderr if "Orthanc has started" in line)
            files = sorted((tmp_path / "out" / "dicom").iterdir())
            stored = [json.loads(ask("/instances", path.read_bytes())) for path in files]
            assert [answer["Status"] for answer in stored] == ["Success"] * 3
            assert len({answer["ParentStudy"] for answer in stored}) == 1
            back = pydicom.dcmread(io.BytesIO(ask(f"/instances/{stored[1]['ID']}/file")))
        finally:
            archive.kill()
    assert back.SOPInstanceUID == seg.SOPInstanceUID
    assert np.array_equal(back.pixel_array > 0, read_mask(tmp_path / "out" / row["mask"]))
