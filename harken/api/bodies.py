"""JSON, in and out."""

from typing import IO, Any

import numpy as np
from django.utils.translation import gettext as _
from rest_framework import exceptions, parsers, renderers
from rest_framework.utils import json

MAX_OBJECTS = 500_000  # with lists; each row of readings is one
MAX_VALUES = 1_000_000
MAX_DEPTH = 16
ALL_BUT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
STEPS = bytes.maketrans(b'"[{]}', b"\x00\x01\x01\xff\xff")  # in depth, as signed bytes


class TooMany(exceptions.APIException):
    status_code = 413


class Parser(parsers.JSONParser):
    """It counts first: Python's takes 25 bytes of memory for each byte of `[{},{},...]`."""

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        steps = brackets(body := stream.read())
        if len(steps) > 2 * MAX_OBJECTS:
            why = _("The body has more than %s rows or other objects; send fewer at once.")
            raise TooMany(why % f"{MAX_OBJECTS:,}")
        if body.count(b",") > MAX_VALUES:
            why = _("The body has more than %s values; send fewer at once.")
            raise TooMany(why % f"{MAX_VALUES:,}")
        if steps.cumsum().max(initial=0) > MAX_DEPTH:
            raise exceptions.ParseError(_("The body is nested over %d levels deep.") % MAX_DEPTH)
        try:
            return json.loads(body.decode())
        except ValueError as error:
            raise exceptions.ParseError(_("The body is not JSON in UTF-8: %s") % error) from None


class Renderer(renderers.JSONRenderer):
    """A refusal may quote half a surrogate pair, which JSON can escape and UTF-8 cannot hold."""

    def render(self, data: Any, *context: Any, **more: Any) -> bytes:
        if data is None:
            return b""
        text = json.dumps(data, cls=self.encoder_class, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")


def brackets(body: bytes) -> np.ndarray:
    """1 for each that opens and -1 for each that closes, leaving out those inside strings."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    steps = np.frombuffer(unescaped.translate(STEPS, ALL_BUT_MARKS), np.int8)
    is_quote = steps == 0
    return steps[~(np.logical_xor.accumulate(is_quote) | is_quote)]
