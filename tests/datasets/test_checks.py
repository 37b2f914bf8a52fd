import numpy as np
import pytest
from helpers import save, save_case

from lesionseg import LesionsegError
from lesionseg.datasets import cache
from lesionseg.datasets.cases import Case
from lesionseg.datasets.checks import read_case
from lesionseg.datasets.copies import find_copies
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.geometry import resize

IMAGE, MASK = (np.roll(picture, 80, axis=1) for picture in draw_lesion(1))


def case_of(tmp_path, mask, orientation=1, image=IMAGE, name="a"):
    path = save(tmp_path / f"{name}.jpg", np.ascontiguousarray(image), orientation, quality=90)
    return Case(name, path, save(tmp_path / f"{name}.png", mask))


@pytest.mark.parametrize(
    ("mask", "orientation", "message"),
    [
        (MASK[:-2], 1, "a.png is 320x238 but its image is 320x240"),
        (~MASK, 1, "a.png is probably inverted"),
        (np.rot90(MASK), 6, "a.png is turned against its image"),
        (MASK[::-1, ::-1], 3, "a.png is turned against its image"),
    ],
)
def test_a_doubtful_mask_is_named(mask, orientation, message, tmp_path):
    with pytest.raises(LesionsegError, match=message):
        read_case(case_of(tmp_path, mask, orientation))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_upright_mask_fits_a_turned_photo(orientation, tmp_path):
    assert np.array_equal(read_case(case_of(tmp_path, MASK, orientation))[1], MASK)


def test_the_cache_decodes_once_and_notices_a_change(tmp_path, monkeypatch):
    reads = []
    monkeypatch.setattr(cache, "read_case", lambda case: reads.append(case) or read_case(case))
    case = case_of(tmp_path, MASK)
    (first,), _ = cache.load_cached([case], 64)
    (again,), _ = cache.load_cached([case], 64)
    assert len(reads) == 1
    assert first.image.shape == (48, 64, 3)
    assert np.array_equal(first.image, again.image)
    save_case(case.image, case.mask, seed=5)
    assert cache.load_cached([case], 64)[0][0].fingerprints != first.fingerprints


def test_a_turned_and_resized_copy_is_found_and_no_other_picture(tmp_path):
    pictures = [draw_lesion(seed)[0] for seed in range(6)]
    pictures.append(np.rot90(resize(pictures[4], (280, 210))))
    cases = [
        case_of(tmp_path, np.zeros(image.shape[:2], bool), image=image, name=str(i))
        for i, image in enumerate(pictures)
    ]
    reduced, _ = cache.load_cached(cases, 320)
    assert list(find_copies(reduced[:5], reduced[5:])) == [(4, 1)]


def test_the_cache_follows_a_renamed_folder_and_forgets_deleted_photos(tmp_path, monkeypatch):
    monkeypatch.setenv("LESIONSEG_CACHE", str(tmp_path / "cache"))
    case_of(tmp_path / "a", MASK)
    for name in "ab":
        folder = next(tmp_path.glob("[ab]")).rename(tmp_path / name)
        cache.load_cached([Case("a", folder / "a.jpg", folder / "a.png")], 64)
        assert len(list((tmp_path / "cache").glob("*.npz"))) == 1
    cache.forget_vanished()
    assert any((tmp_path / "cache").iterdir())
    (folder / "a.jpg").unlink()
    cache.forget_vanished()
    assert not any((tmp_path / "cache").iterdir())


def test_a_rare_unfilled_outline_is_left_out_and_a_common_one_is_a_problem(tmp_path):
    ring = MASK & ~np.roll(MASK, 2, 0) | MASK & ~np.roll(MASK, -2, 0)
    good, bad = case_of(tmp_path, MASK), case_of(tmp_path, ring, name="b")
    for count, problems in ((120, 0), (5, 1)):
        kept, found = cache.load_cached([good] * count + [bad], 64)
        assert (len(kept), len(found)) == (count, problems)
