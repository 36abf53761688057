"""PostgreSQL, made to take and give back whatever SQLite would.

So code that is right in one mode is right in the other, and any installation can move. Limits on
what people may enter are the services' to hold, in words; they are not left to a column.
"""

import json
import math
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap
from psycopg.types.numeric import FloatDumper
from psycopg.types.string import StrDumperUnknown

INTEGERS = [f"{sign}{size}IntegerField" for sign in ("", "Positive") for size in ("", "Small")]


class Text(StrDumperUnknown):
    """PostgreSQL cannot hold a NUL, which can come in a file's name, a cell or an error."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


class Number(FloatDumper):
    """NaN is no value. PostgreSQL would hold it to be above every threshold."""

    def dump(self, obj: float) -> Buffer | None:
        return None if math.isnan(obj) else super().dump(obj)

    def quote(self, obj: float) -> Buffer:
        return b"NULL" if math.isnan(obj) else super().quote(obj)


class Operations(operations.DatabaseOperations):
    # There is no cast from a boolean to a bigint.
    cast_data_types = {**operations.DatabaseOperations.cast_data_types, "IntegerField": "integer"}

    def adapt_json_value(self, value: Any, encoder: Any) -> str:
        return json.dumps(value, cls=encoder, allow_nan=False)

    def integer_field_range(self, internal_type: str) -> tuple[int, int]:
        if internal_type in INTEGERS:
            return 0 if internal_type.startswith("Positive") else -(2**63), 2**63 - 1
        return super().integer_field_range(internal_type)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = Operations
    data_types = {
        **base.DatabaseWrapper.data_types,
        **dict.fromkeys(INTEGERS, "bigint"),
        "CharField": "varchar",
        # jsonb would sort an object's keys, whose order is often that of channels or faults.
        "JSONField": "text",
    }

    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        params["context"] = adapters = AdaptersMap(params["context"])
        adapters.register_dumper(str, Text)
        adapters.register_dumper(float, Number)
        return params
