import numpy as np
import pytest

from ml_core.errors import Refusal
from ml_core.tables import delimited, ordering, parts
from ml_core.tables.files import TableFile
from ml_core.tables.table import US, merge

START_S = 1_700_000_000


@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled"])
def test_a_long_file_comes_in_time_order_in_bounded_pieces(desk, monkeypatch, order):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(ordering, "CHUNK_ROWS", 400)
    monkeypatch.setattr(ordering, "STRIDE", 8)
    rows = np.arange(3000)[:: -1 if order == "newest first" else 1]
    if order == "shuffled":
        np.random.default_rng(0).shuffle(rows)
    lines = [f"{START_S + row},{row}" for row in rows]
    file = desk.file("\n".join(["time,a", *lines, *lines[:50], f"{START_S + 7},-1"]))
    pieces = list(file.tables())
    assert max(map(len, pieces)) <= 400
    expected = [-1 if row == 7 else row for row in range(3000)]
    assert np.concatenate([piece.values[:, 0] for piece in pieces]).tolist() == expected
    within = merge(file.tables((START_S + 100, START_S + 2000)))
    assert (within.times_us // US - START_S).tolist() == list(range(100, 2001))


def test_tags_that_share_no_times_make_bounded_chunks(desk, monkeypatch):
    monkeypatch.setattr(parts, "CHUNK_CELLS", 500)
    lines = [f"{START_S + row},t{row % 20},{row}" for row in range(200)]
    chunks = list(desk.file("\n".join(["time,tag,value", *lines])).chunks())
    assert max(chunk.values.size for chunk in chunks) <= 500
    assert np.nansum(merge(chunks).values, axis=1).tolist() == list(range(200))


@pytest.mark.usefixtures("any_block_size")
def test_rows_with_no_time_are_numbered_and_progress_reaches_the_end(desk):
    done = []
    table = merge(desk.file("a,b\n" + "1.5,2\n" * 20).chunks(done.append))
    assert (table.timed, (table.times_us // US).tolist()) == (False, list(range(20)))
    assert (done, done[-1]) == (sorted(done), 1)


def test_notes_say_what_was_left_out(desk):
    file = desk.file(
        "time,a,Site,Quality\n2024-01-31 10:00,Bad,North,Good\n2024-01-31 10:01,2,North,Bad\n"
        "2024-01-31 10:02,3,North,Good\n2024-01-31 10:02,4,North,Good\nTotal,5,,\n"
    )
    for _again in range(2):
        list(file.tables())
        assert file.notes == [
            'Left out, as they are not readings: "Site".',
            'Taken as missing: cells such as "Bad".',
            "Readings taken as missing for their quality flag: 1.",
            "Rows left out as totals or a footer: 1.",
            "Rows that repeat a time with other readings: 1. The later reading stands.",
        ]


def test_what_is_no_table_is_refused_by_name(desk, tmp_path):
    assert "it is empty" in desk.refusal(b"")
    assert "old or locked workbook" in desk.refusal(b"\xd0\xcf\x11\xe0....")
    assert "not a table" in desk.refusal(np.random.default_rng(0).bytes(5000))
    for path in (tmp_path, tmp_path / "gone.csv"):
        with pytest.raises(Refusal, match=f"^{path}: "):
            list(TableFile(path).chunks())
