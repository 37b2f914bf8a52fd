import json

import numpy as np
import pytest
from helpers import dice, draw_moles, run, save, save_case, save_lesion
from pycocotools.coco import COCO

from lesionseg import LesionsegError
from lesionseg.datasets.checks import read_case
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.datasets.layouts import open_data
from lesionseg.images.mask_reading import read_mask

PH2 = "PH2Dataset/PH2 Dataset images/IMD00{0}/IMD00{0}_"
LAYOUTS = {
    "plain": ("images/x{}.jpg", "masks/x{}.png", "folder", None),
    "doubled": ("set/set/images/x{}.JPG", "set/set/masks/x{}_mask.png", "folder", None),
    "split above": ("Valid/images/x{}.jpg", "Valid/masks/x{}_segmentation.png", "folder", "val"),
    "split below": ("images/test/x{}.jpg", "masks/test/x{}.png", "folder", "test"),
    "nnU-Net": ("imagesTr/x{}_0000.png", "labelsTr/x{}.png", "folder", "train"),
    "HAM10000": (
        "HAM10000_images_part_{0}/x{0}.jpg",
        "HAM10000_segmentations_lesion_tschandl/x{}_segmentation.png",
        *("folder", None),
    ),
    "VOC": ("VOC2012/JPEGImages/x{}.jpg", "VOC2012/SegmentationClass/x{}.png", "folder", None),
    "Roboflow": ("train/x{}.jpg", "train/x{}_mask.png", "folder", "train"),
    "other names": (
        "test_set/derm/x{}.jpg",
        "test_set/ground_truth/x{}-Expert.png",
        "folder",
        "test",
    ),
    "no names": ("a/x{}.jpg", "b/x{}.png", "folder", None),
    "a start": ("TestImages/x{}.jpg", "TestMasks/mask_x{}.png", "folder", "test"),
    "2016": (
        "ISBI2016_ISIC_Part1_Test_Data/x{}.jpg",
        "ISBI2016_ISIC_Part1_Test_GroundTruth/x{}_Segmentation.png",
        *("isic2016", "test"),
    ),
    "2017": (
        "ISIC-2017_Validation_Data/ISIC-2017_Validation_Data/x{}.jpg",
        "ISIC-2017_Validation_Part1_GroundTruth/x{}_segmentation.png",
        *("isic2017", "val"),
    ),
    "2018": (
        "ISIC2018_Task1-2_Training_Input/x{}.jpg",
        "ISIC2018_Task1_Training_GroundTruth/x{}_segmentation.png",
        *("isic2018", "train"),
    ),
    "PH2": (
        PH2 + "Dermoscopic_Image/IMD00{0}.bmp",
        PH2 + "lesion/IMD00{0}_lesion.bmp",
        "ph2",
        None,
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_are_recognised_and_paired_by_id(layout, tmp_path):
    image, mask, kind, split = LAYOUTS[layout]
    pairs = [(tmp_path / image.format(n), tmp_path / mask.format(n)) for n in (1, 2)]
    for pair in pairs:
        save_case(*pair)
    for stray in (
        "__MACOSX/images/x1.jpg",
        *["ISIC2018_Task2_Training_GroundTruth_v3/x1_attribute_streaks.png"] * (kind != "folder"),
        *[PH2.format(1) + "roi/IMD001_R1_Label4.bmp"] * (kind != "folder"),
        *["overlays/x1.jpg"] * (layout == "plain"),
        pairs[0][0].with_name("x1_superpixels.png"),
    ):
        save_lesion(tmp_path / stray)
    data = open_data(tmp_path)
    assert (data.kind, data.problems) == (kind, ())
    assert [(case.image, case.mask) for case in data.cases] == pairs
    assert {case.split for case in data.cases} == {split}
    assert data.cases[0].id in ("x1", "IMD001")


def test_unpaired_and_doubled_files_are_named(tmp_path):
    for name in ("images/a.jpg", "masks/b.png", "images/c.jpg", "images/c.png", "masks/c.png"):
        save_lesion(tmp_path / name)
    save_case(tmp_path / "images" / "d.jpg", tmp_path / "masks" / "d.png")
    first, third, second = open_data(tmp_path).problems
    assert (first, second) == ("images/a.jpg has no mask.", "masks/b.png has no image.")
    assert "share one id" in third


def test_a_missing_ph2_says_where_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("LESIONSEG_DATA", str(tmp_path))
    with pytest.raises(LesionsegError, match=r"fc\.up\.pt"):
        open_data("ph2", may_download=True)


@pytest.mark.parametrize("name", ["isic2016", "isic2017", "isic2018", "ph2"])
def test_the_real_sets_pair_up(name, real):
    data = open_data(real(name))
    assert (data.kind, data.problems) == (name, ())
    assert len(data.cases) >= 200


def test_when_nothing_pairs_it_says_what_was_found(tmp_path):
    save_case(tmp_path / "images" / "a.jpg", tmp_path / "masks" / "b.png")
    with pytest.raises(LesionsegError, match=r"(?s)such as a\.jpg.*such as b\.png.*--images"):
        open_data(tmp_path)


def test_one_patients_mask_is_never_anothers(tmp_path):
    save_case(tmp_path / "p1" / "images" / "1.jpg", tmp_path / "p2" / "masks" / "1.png")
    save_case(tmp_path / "p3" / "images" / "1.jpg", tmp_path / "p3" / "masks" / "1.png")
    data = open_data(tmp_path)
    assert (len(data.cases), len(data.problems)) == (1, 2)


def test_test_photos_without_masks_are_not_replaced_by_the_training_set(tmp_path, capsys):
    save_case(tmp_path / "train" / "images" / "a.jpg", tmp_path / "train" / "masks" / "a.png")
    save_lesion(tmp_path / "test" / "images" / "b.jpg")
    assert run("evaluate", tmp_path, "--out", tmp_path / "out") == 2
    assert "no case with a mask in the split 'test'" in capsys.readouterr().err


def test_nnunets_channels_are_joined(tmp_path):
    image, mask = draw_lesion(0)
    for channel in range(3):
        save(tmp_path / "imagesTr" / f"x_000{channel}.png", image[..., channel])
    save(tmp_path / "labelsTr" / "x.png", mask.astype(np.uint8))
    (case,) = open_data(tmp_path).cases
    assert np.array_equal(read_case(case)[0].image, image)


def test_coco_goes_out_and_comes_back(tmp_path, out):
    save(tmp_path / "photos" / "sub" / "a.png", draw_moles(1, 2)[0])
    assert run("predict", tmp_path / "photos", "--out", out, "--coco") == 0
    saved, coco = read_mask(out / "masks" / "sub" / "a_segmentation.png"), COCO(out / "coco.json")
    theirs = [coco.annToMask(annotation) for annotation in coco.loadAnns(coco.getAnnIds())]
    assert (len(theirs), np.array_equal(np.any(theirs, axis=0), saved)) == (2, True)
    (case,) = open_data(tmp_path / "photos", masks=out / "coco.json").cases
    assert np.array_equal(read_case(case)[1], saved)


def test_polygons_are_read_from_coco_and_from_labelme(tmp_path):
    points = [[20.3, 30], [200, 50.5], [150, 200], [90, 110]]
    for tool in ("coco/valid", "labelme"):
        save_lesion(tmp_path / tool / "a.jpg")
    annotations = [
        {"id": 1, "image_id": 7, "category_id": 1, "segmentation": [np.ravel(points).tolist()]},
        {"id": 2, "image_id": 7, "category_id": 2, "segmentation": [[0, 0, 50, 0, 0, 9]]},
    ]
    document = {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 320, "height": 240}],
        "categories": [{"id": 1, "name": "naevus"}, {"id": 2, "name": "Ruler"}],
        "annotations": annotations,
    }
    (path := tmp_path / "coco" / "valid" / "_annotations.coco.json").write_text(
        json.dumps(document)
    )
    shapes = [{"label": "mole", "points": points, "shape_type": "polygon"}]
    labelme = {"shapes": shapes, "imagePath": "..\\x\\a.jpg", "imageWidth": 320, "imageHeight": 240}
    (tmp_path / "labelme" / "a.json").write_text(json.dumps(labelme))
    truth = COCO(path).annToMask(annotations[0]) > 0
    for tool, split in (("coco", "val"), ("labelme", None)):
        (case,) = open_data(tmp_path / tool).cases
        assert (case.split, dice(read_case(case)[1], truth) > 0.997) == (split, True)
