from lesionseg.tables import LESION, Names, read_table, rows_by_photo


def test_characters_that_look_alike_name_the_same_photo_and_lesion(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("image,lesion\nleft\u00a0arm.jpg,\uff41\uff11\n9.41 AM,a1\n", encoding="utf-8")
    names = Names((name, name, name) for name in ("left arm.jpg", "9.41\u202fAM.png"))
    rows = rows_by_photo(path, read_table(path, LESION, "a lesion"), names)
    assert [row.get(LESION) for row in rows.values()] == ["a1", "a1"]
