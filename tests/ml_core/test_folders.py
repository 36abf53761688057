import pytest

from ml_core.errors import Refusal
from ml_core.folders import files_in, kind_of, scan


def make(root, *names, content=b"RIFF"):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def places(root):
    return {example.id: (example.machine, example.labels) for example in scan(root)}


def test_folders_name_the_machine_and_the_label(tmp_path):
    make(tmp_path, "fan/id_00/ Normal/a.wav", "fan/id_00/Rub + leak/b.FLAC", "background/c.mp3")
    assert places(tmp_path) == {
        "fan/id_00/ Normal/a.wav": ("fan/id_00", ("normal",)),
        "fan/id_00/Rub + leak/b.FLAC": ("fan/id_00", ("leak", "rub")),
        "background/c.mp3": ("", ("background",)),
    }


def test_a_folder_without_normal_is_history(tmp_path):
    make(tmp_path, "2024-03/a.wav", "b.wav")
    assert places(tmp_path) == {"2024-03/a.wav": ("", ()), "b.wav": ("", ())}


def test_a_folder_named_normal_holds_healthy_clips(tmp_path):
    make(tmp_path, "Normal/a.wav", "Normal/memo.m4a")
    assert set(places(tmp_path / "Normal").values()) == {("", ("normal",))}
    assert len(places(tmp_path / "Normal")) == 2  # the memo is there to be refused by name


def test_side_files_and_hidden_files_are_ignored(tmp_path):
    make(tmp_path, "normal/a.wav", "normal/._a.wav", "__MACOSX/normal/a.wav", ".git/normal/a.wav")
    make(tmp_path, "README", "normal/notes.csv", "normal/Thumbs.db", content=b"text")
    assert list(places(tmp_path)) == ["normal/a.wav"]


def test_sound_is_known_by_its_suffix_or_else_by_its_content(tmp_path):
    make(tmp_path, "damaged.wav", content=b"junk")
    make(tmp_path, "stored", content=b"fLaC")
    assert [path.name for path in files_in(tmp_path)] == ["damaged.wav", "stored"]


def test_unknown_is_background_and_never_a_fault(tmp_path):
    make(tmp_path, "normal/a.wav", "unknown/b.wav")
    assert places(tmp_path)["unknown/b.wav"] == ("", ("background",))


@pytest.mark.parametrize("name", ["loose.wav", "normal+leak/b.wav"])
def test_a_file_with_no_usable_label_is_refused_by_name(tmp_path, name):
    make(tmp_path, "normal/a.wav", name)
    with pytest.raises(Refusal, match=name.split("/")[-1]):
        scan(tmp_path)


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "elsewhere/a.wav", "set/normal/b.wav")
    (tmp_path / "set/leak").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/normal/again").symlink_to(tmp_path / "set")
    assert list(places(tmp_path / "set")) == ["leak/a.wav", "normal/b.wav"]


def test_a_file_stands_for_itself_and_a_missing_one_is_refused(tmp_path):
    make(tmp_path, "notes.txt")
    assert files_in(tmp_path / "notes.txt") == [tmp_path / "notes.txt"]
    with pytest.raises(Refusal, match="no such file"):
        files_in(tmp_path / "absent")


def test_tables_are_examples_too_and_the_notes_among_them_are_not(tmp_path):
    make(tmp_path, "pump/normal/a.CSV", "pump/leak/b.parquet", "pump/normal/~$open.xlsx")
    make(tmp_path, "README.md", "LICENSE", "notes.csv", "pump/normal/notes.txt", content=b"text")
    assert places(tmp_path) == {
        "pump/leak/b.parquet": ("pump", ("leak",)),
        "pump/normal/a.CSV": ("pump", ("normal",)),
    }
    assert {kind_of(example.source) for example in scan(tmp_path)} == {"sensors"}


def test_a_list_of_clips_is_no_table_but_another_machines_readings_are(tmp_path):
    make(tmp_path, "fan/normal/a.wav", "fan/normal/clips.csv", "folds.csv", "fan/meta/all.csv")
    make(tmp_path, "pump/normal/b.csv")
    assert {example.id: kind_of(example.source) for example in scan(tmp_path)} == {
        "fan/normal/a.wav": "sound",
        "pump/normal/b.csv": "sensors",
    }


PHOTOS = [f"tiles/normal/{number}.jpg" for number in range(8)]


@pytest.mark.parametrize(
    ("examples", "strays"),
    [
        (["fan/normal/a.wav"], ["fan/normal/a.png", "fan/photos/mic.jpg", "site.jpg"]),
        (["pump/normal/a.csv", "pump/leak/b.csv"], ["pump/normal/a.png", "pump/leak/b.png"]),
        (["2024/a.csv"], [f"2024/plots/{number}.png" for number in range(9)]),
        ([*PHOTOS, "tiles/crack/a.PNG"], ["tiles/normal/list.csv", "folds.csv"]),
        ([*PHOTOS, "fan/normal/a.wav", "pump/normal/a.csv"], ["masks/crack/a.png"]),
        (["2024/a.heic"], []),
    ],
)
def test_photos_are_examples_and_stray_pictures_are_not(tmp_path, examples, strays):
    make(tmp_path, *examples, *strays)
    assert {example.id for example in scan(tmp_path)} == set(examples)


def test_a_table_of_a_fault_is_not_dropped_for_the_plots_of_healthy_readings(tmp_path):
    make(tmp_path, *PHOTOS, "tiles/normal/run.csv", "tiles/leak/run.csv")
    with pytest.raises(Refusal, match=r"leak/run\.csv: this is a table"):
        scan(tmp_path)
