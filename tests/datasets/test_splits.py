from collections import Counter
from pathlib import Path

import pytest

from lesionseg import LesionsegError
from lesionseg.datasets.cases import Case, DataSet
from lesionseg.datasets.split_file import apply_split_file
from lesionseg.datasets.splits import with_splits


def data_set(kind, splits):
    cases = (
        Case(f"x{i}", Path(f"images/x{i}.jpg"), Path(), split) for i, split in enumerate(splits)
    )
    return DataSet(kind, kind, tuple(cases))


def splits_of(data):
    return {case.id: case.split for case in data.cases}


def counts(data):
    return Counter(splits_of(data).values())


def test_a_tenth_is_held_out_whatever_the_listing_order():
    data = data_set("isic2016", ["train"] * 900 + ["test"] * 379)
    backwards = DataSet(data.kind, data.name, data.cases[::-1])
    assert counts(with_splits(data)) == {"train": 810, "val": 90, "test": 379}
    assert splits_of(with_splits(data)) == splits_of(with_splits(backwards))
    assert splits_of(with_splits(data)) != splits_of(with_splits(data, seed=1))


def test_isic_2018_gets_the_papers_split_without_its_test_set_or_on_request():
    paper = {"train": 1816, "val": 260, "test": 518}
    assert counts(with_splits(data_set("isic2018", ["train"] * 2594))) == paper
    whole = data_set("isic2018", ["train"] * 2594 + ["val"] * 100 + ["test"] * 1000)
    assert with_splits(whole) == whole
    assert counts(with_splits(whole, paper_split=True)) == paper


def read(tmp_path, text, cases=3):
    (tmp_path / "s.csv").write_bytes(text.encode())
    (data,), groups = apply_split_file(tmp_path / "s.csv", [data_set("folder", [None] * cases)])
    return splits_of(with_splits(data, groups=groups))


@pytest.mark.parametrize(
    "text",
    [
        "image,split\nx0,train\nx1,val\nx2,test\n",
        "\ufeffImage;Split\r\nX0.JPG;Training\r\n;\r\n\r\nx1 ; VAL\r\nx2;Test\r\n",
        'Our split\n\nnote,"Split",File name\n"a, b",train,images\\x0.jpg\n,val,x1\n,test,x2',
    ],
)
def test_a_split_file_reads_the_same_however_it_was_saved(text, tmp_path):
    assert read(tmp_path, text) == {"x0": "train", "x1": "val", "x2": "test"}


def test_a_patient_column_keeps_each_patient_in_one_split(tmp_path):
    splits = read(tmp_path, "image,patient\n" + "".join(f"x{i},p{i // 4}\n" for i in range(80)), 80)
    assert Counter(splits.values()) == {"train": 72, "val": 8}
    assert all(splits[f"x{i}"] == splits[f"x{i // 4 * 4}"] for i in range(80))


def test_every_fault_of_a_split_file_is_listed(tmp_path):
    with pytest.raises(LesionsegError) as error:
        read(tmp_path, "image,split,patient\nx0,train,p\nx1,test,P\nx9,val,\nx2,trian,\n", 4)
    for text in ("p is in test and train", "Line 4: x9", "Line 5: 'trian'", "x3 is not listed"):
        assert text in str(error.value)
