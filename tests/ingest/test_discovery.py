import os

from maizewatch.ingest.discovery import find_photos, source_name


def test_a_card_is_searched_once_in_any_letter_case_less_what_is_hidden(tmp_path):
    for name in ("DCIM/100/A.JPG", "DCIM/b.jpeg", "c.Png", "._c.Png", ".Trashes/d.jpg", "log.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "DCIM/loop").symlink_to(tmp_path)

    listing = find_photos([tmp_path, tmp_path / "DCIM"])
    assert [path.name for path in listing.photos] == ["c.Png", "b.jpeg", "A.JPG"]
    assert listing.other_files == [tmp_path / "log.txt"]


def test_a_named_file_is_tried_whatever_it_is_called(tmp_path):
    assert find_photos([tmp_path / "photo.dat"]).photos == [tmp_path / "photo.dat"]


def test_a_name_in_another_encoding_becomes_storable_text():
    assert source_name(os.fsdecode(b"ma\xefs.jpg")) == "ma\ufffds.jpg"
