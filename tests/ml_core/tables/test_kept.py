import numpy as np

from ml_core.tables import reading
from ml_core.tables.files import TableFile
from ml_core.tables.kept import Kept
from ml_core.tables.table import merge


def test_it_gives_the_files_rows_again_without_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 7)
    rows = (f"2026-01-31 10:00:{second:02},{second}.5\n" for second in reversed(range(40)))
    (path := tmp_path / "a.csv").write_text("".join(["time,flow [l/s]\n", *rows]))
    whole, kept = merge(TableFile(path).tables()), Kept(TableFile(path), tmp_path)
    np.testing.assert_equal(vars(merge(kept.tables())), vars(whole))
    path.unlink()
    span = whole.span[0] + 5, whole.span[0] + 20
    np.testing.assert_equal(vars(merge(kept.tables(span))), vars(whole.within(span)))
