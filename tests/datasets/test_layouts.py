import pytest
from helpers import save_case, save_lesion

from lesionseg import LesionsegError
from lesionseg.datasets.layouts import open_data

PH2 = "PH2Dataset/PH2 Dataset images/IMD00{0}/IMD00{0}_"
LAYOUTS = {
    "plain": ("images/x{}.jpg", "masks/x{}.png", "folder", None),
    "doubled": ("set/set/images/x{}.JPG", "set/set/masks/x{}_mask.png", "folder", None),
    "split above": ("Valid/images/x{}.jpg", "Valid/masks/x{}_segmentation.png", "folder", "val"),
    "split below": ("images/test/x{}.jpg", "masks/test/x{}.png", "folder", "test"),
    "nnU-Net": ("imagesTr/x{}_0000.png", "labelsTr/x{}.png", "folder", "train"),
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
        "ISIC2018_Task2_Training_GroundTruth_v3/x1_attribute_streaks.png",
        PH2.format(1) + "roi/IMD001_R1_Label4.bmp",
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
    first, second, third = open_data(tmp_path).problems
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
