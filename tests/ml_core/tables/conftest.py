"""Tables written to files with no extension, as the server stores them."""

import numpy as np
import pytest

from ml_core.errors import Refusal
from ml_core.tables import delimited
from ml_core.tables.files import TableFile
from ml_core.tables.table import merge


class Desk:
    def __init__(self, folder):
        self.path = folder / "upload"

    def file(self, content=None, **options) -> TableFile:
        if content is not None:
            self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        return TableFile(self.path, name="pump.csv", **options)

    def table(self, content=None, **options):
        return merge(self.file(content, **options).tables())

    def values(self, content=None, **options) -> dict:
        """Each channel's readings, with None for those that are missing."""
        table = self.table(content, **options)
        return {
            name: [None if np.isnan(value) else value for value in column.tolist()]
            for name, column in zip(table.channels, table.values.T, strict=True)
        }

    def times(self, content=None, **options) -> list[str]:
        stamps = self.table(content, **options).times_us.astype("M8[us]")
        return [str(stamp).replace("T", " ").removesuffix(".000000") for stamp in stamps]

    def refusal(self, content=None, **options) -> str:
        with pytest.raises(Refusal) as caught:
            self.table(content, **options)
        assert str(caught.value).startswith("pump.csv: ")
        assert "\n" not in str(caught.value)
        return str(caught.value)


@pytest.fixture(scope="session")
def desk(tmp_path_factory) -> Desk:
    return Desk(tmp_path_factory.mktemp("tables"))


@pytest.fixture(params=[2**22, 30], ids=["whole", "in small blocks"])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", request.param)
