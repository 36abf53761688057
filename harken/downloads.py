"""Files that are sent as they are made."""

from collections.abc import AsyncIterator, Iterable

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from ml_core import archives


class Download(StreamingHttpResponse):
    def __init__(self, file: str, pieces: Iterable[bytes], content_type: str) -> None:
        super().__init__(pieces, content_type=content_type)
        self["Content-Disposition"] = str(content_disposition_header(True, file))

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Django's own would read all the pieces into memory before it sent the first."""
        pieces = iter(self)
        while (piece := await sync_to_async(lambda: next(pieces, None))()) is not None:
            yield piece


def zipped(name: str, entries: Iterable[archives.Entry]) -> Download:
    return Download(f"harken-{name}.zip", archives.zipped(entries), "application/zip")
