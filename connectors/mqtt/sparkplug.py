"""Sparkplug B as a host application sees it: births, aliases, sequence and deaths. No database."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from google.protobuf.message import DecodeError
from sparkplub_b_packets.core.sparkplug_b_pb2 import Payload  # the package is spelled so

from connectors.mqtt import topics
from connectors.mqtt.payloads import LONGEST_NAME
from connectors.samples import Values, labelled, reading
from ml_core.errors import Refusal

KINDS = ("NBIRTH", "NDATA", "NDEATH", "DBIRTH", "DDATA", "DDEATH")
SIGNED_BITS = {1: 8, 2: 16, 3: 32, 4: 64}  # by type; they travel as unsigned numbers
BOOLEAN, GOOD = 11, 192
NUMERIC = range(1, BOOLEAN + 1)
PLAIN_FIELDS = ("float_value", "double_value", "boolean_value")  # that need no type to be read
NUMBER_FIELDS = ("int_value", "long_value", *PLAIN_FIELDS)
NOT_READINGS = ("bdSeq", "Node Control/", "Device Control/", "Properties/")
FIRST_ASKING_S, RAREST_ASKING_S = 5.0, 600.0
MOST_NODES, MOST_DEVICES = 10_000, 1000

Device = dict[str, dict[str, Any]]  # "aliases": alias to name; "metrics": name to type and unit


@dataclass
class EdgeNode:
    name: str  # GROUP/NODE
    devices: dict[str, Device] = field(default_factory=dict)  # its own metrics are under ""
    session: int | None = None  # the bdSeq of its birth
    sequence: int | None = None
    stale: bool = True  # we may have missed something that it will not repeat unasked
    asked_s: float = 0.0
    patience_s: float = FIRST_ASKING_S

    def topic(self, device: str) -> str:
        return topics.SPARKPLUG + "/".join(filter(None, [self.name, device]))

    def rebirth(self, now_s: float) -> tuple[str, bytes] | None:
        """The request, if one is due. A node that it does not help is asked ever less often."""
        if not self.stale or (waited_s := now_s - self.asked_s) < self.patience_s:
            return None
        doubled_s = min(2 * self.patience_s, RAREST_ASKING_S)
        self.patience_s = doubled_s if waited_s < 2 * self.patience_s else FIRST_ASKING_S
        self.asked_s = now_s
        request = Payload(timestamp=round(now_s * 1000))
        request.metrics.add(name="Node Control/Rebirth", datatype=BOOLEAN, boolean_value=True)
        group, node = self.name.split("/")
        return f"{topics.SPARKPLUG}{group}/NCMD/{node}", request.SerializeToString()


@dataclass
class Report:
    kind: str
    ends: bool = False  # nothing holds any more: of this device, or of all if `whole`
    whole: bool = False
    trouble: str = ""
    changes: dict[float | None, Values] = field(default_factory=lambda: defaultdict(dict))
    history: dict[float | None, Values] = field(default_factory=lambda: defaultdict(dict))


def parts(topic: str) -> tuple[str, str, str] | None:
    """Its kind, node and device; None for a command or a host's state."""
    _space, group, *rest = topic.split("/")
    if not rest or rest[0] not in KINDS or len(rest) != (2 if rest[0][0] == "N" else 3):
        return None
    return rest[0], f"{group}/{rest[1]}", "".join(rest[2:])


def read(node: EdgeNode, device: str, kind: str, content: bytes) -> Report:
    payload = _decoded(content)
    report = Report(kind, whole=kind[0] == "N", ends=not kind.endswith("DATA"))
    session = next((_number(m, 0) for m in payload.metrics if m.name == "bdSeq"), None)
    if kind == "NDEATH":
        # The will of an earlier session can come after the next one's birth.
        if node.stale or None in (session, node.session) or session == node.session:
            node.devices, node.stale = {name: unborn() for name in node.devices}, False
            node.session = node.sequence = None
        else:
            report.ends = False
        return report
    if kind == "NBIRTH":
        node.devices, node.session, node.stale = {}, session, False
    elif node.sequence is None:
        node.stale = True
    elif payload.HasField("seq") and (payload.seq - node.sequence) % 256 > 1:
        report.trouble = _("Messages were missed, so the node is asked for all its values again.")
        node.stale = report.ends = report.whole = True
    node.sequence = payload.seq
    if device not in node.devices and len(node.devices) >= MOST_DEVICES:
        raise Refusal(_("Its node has more than %d devices, which is the limit.") % MOST_DEVICES)
    if kind.endswith("DATA"):
        node.stale |= not node.devices.setdefault(device, unborn())["metrics"]
    else:
        node.devices[device] = unborn()
    _gather(node, node.devices[device], payload, report)
    return report


def _decoded(content: bytes) -> Any:
    try:
        payload = Payload.FromString(content)
    except DecodeError:
        raise Refusal(_("It is not a Sparkplug B payload.")) from None
    if payload.uuid == "SPBV1.0_COMPRESSED":
        raise Refusal(_("It is compressed. Turn compression off at the edge node."))
    return payload


def unborn() -> Device:
    return {"aliases": {}, "metrics": {}}


def _gather(node: EdgeNode, device: Device, payload: Any, report: Report) -> None:
    born = report.kind.endswith("BIRTH")
    for name, metric, holder in _flattened(payload.metrics, device, born):
        if name is None:
            report.trouble = _("Its birth was missed, so its aliases have no names yet.")
            node.stale = True
            continue
        described = dict(zip(metric.properties.keys, metric.properties.values, strict=False))
        if born:
            unit = described["engUnit"].string_value if "engUnit" in described else ""
            device["metrics"][name] = metric.datatype, _text(unit)
        datatype, unit = device["metrics"].get(name, (metric.datatype, ""))
        readable = NUMBER_FIELDS if name in device["metrics"] else PLAIN_FIELDS
        typed = datatype in NUMERIC or (not datatype and metric.WhichOneof("value") in readable)
        if not typed or name.startswith(NOT_READINGS):
            continue
        good = "Quality" not in described or _number(described["Quality"], 0) == GOOD
        value = reading(_number(metric, datatype)) if good and not metric.is_null else None
        past = metric.is_historical or holder.is_historical
        # A birth gives what holds now, however long ago it last changed.
        own_ms = 0 if born and not past else metric.timestamp or holder.timestamp
        time_s = (own_ms or payload.timestamp) / 1000 or None
        (report.history if past else report.changes)[time_s][labelled(name, unit)] = value


def _flattened(
    metrics: Sequence[Any], device: Device, born: bool, path: str = "", holder: Any = None
) -> Iterator[tuple[str | None, Any, Any]]:
    """Each metric with its full name, and the template that holds it, or else itself."""
    for metric in metrics:
        name = (path + _text(metric.name))[:LONGEST_NAME] if metric.name else None
        if metric.HasField("alias"):
            if born and name:
                device["aliases"][str(metric.alias)] = name
            name = name or device["aliases"].get(str(metric.alias))
        if name is None or not metric.HasField("template_value"):
            yield name, metric, metric if holder is None else holder
        elif not metric.template_value.is_definition:
            members = metric.template_value.metrics
            yield from _flattened(members, device, born, f"{name}/", holder or metric)


def _number(holder: Any, datatype: int) -> Any:
    if (given := holder.WhichOneof("value")) not in NUMBER_FIELDS:
        return None
    number = getattr(holder, given)
    if (bits := SIGNED_BITS.get(datatype)) and isinstance(number, int):
        return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)
    return number


def _text(given: str | bytes) -> str:
    """protobuf gives bytes for a string that is not UTF-8."""
    text = given.decode(errors="replace") if isinstance(given, bytes) else given
    return text[:LONGEST_NAME].replace("\0", "")
