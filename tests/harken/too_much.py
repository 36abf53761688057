"""Sends what is past each limit, with little memory to spare, and prints the answers."""

import io
import json
import resource
import struct
import time
import wave
import zipfile
import zlib

import psutil

from harken import home

SPARE = 256 * 2**20
TIME = {"time": "2026-01-31T13:45:00Z"}


def photo(side):
    """A PNG that says only how large it is."""
    chunks = [b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0), b"IDAT", b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def recording(seconds, rate_hz):
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 1, rate_hz, 0, "NONE", ""))
        file.writeframes(bytes(seconds * rate_hz))
    return content.getvalue()


def archive(count, stated_size=0):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        for number in range(count):
            file.writestr(str(number), "")
            file.filelist[-1].file_size = stated_size
    return content.getvalue()


async def endless():
    while True:
        yield b" " * 2**20


def readings(rows):
    return "readings/", as_json(b'{"machine": "m", "rows": %s}' % rows)


def as_json(content, **headers):
    return {"content": content, "headers": {"Content-Type": "application/json", **headers}}


def upload(path, content, count=1):
    return path, {"data": {"machine": "m"}, "files": [("file", ("sent", content))] * count}


def requests():
    wide = TIME | {f"c{number}": 1 for number in range(2000)}
    stated = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": str(3 * 2**30)}
    yield "body", ("machines/", as_json(endless()))
    yield "body of readings", ("readings/", as_json(endless()))
    yield "body with files", ("captures/", {"content": endless(), "headers": stated})
    yield "files", upload("captures/", b"", 501)
    yield "rows", readings(b"[%s{}]" % (b"{}," * 11_000_000))
    yield "cells", readings(json.dumps([wide] + [TIME] * 9000).encode())
    yield "channels", readings(json.dumps([wide | {"one more": 1}]).encode())
    yield "values", readings(b'[{%s"time":0}]' % (b'"a name":0,' * 2_000_000))
    yield "units", readings(b'[], "units": %s' % json.dumps(dict.fromkeys(range(200_000))).encode())
    yield "nesting", readings(b"[" * 400_000)
    yield "pixels", upload("captures/", photo(11_000))
    yield "far more pixels", upload("captures/", photo(2**30))
    yield "duration", upload("captures/", recording(4 * 3600 + 1, 100))
    yield "archive's files", upload("datasets/", archive(20_001))
    yield "archive's size", upload("model-versions/", archive(3, 3 * 2**30))


def main():
    home.open_installation()
    from plant import machines, people
    from plant.models import Role
    from tests.visitors import Visitor, bearing, stack

    machines.add(machines.described("m"), by=None)
    token = people.issue_token(people.add("admin", Role.ADMIN, "a long password"))
    visitor = Visitor(stack(), headers=bearing(token))
    visitor.get("/api/v1/machines/").raise_for_status()
    resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + SPARE] * 2)
    for name, (path, options) in requests():
        began_s = time.process_time()
        answer = visitor.post(f"/api/v1/{path}", **options)
        cpu_s = round(time.process_time() - began_s, 2)
        print(json.dumps([name, answer.status_code, answer.text, cpu_s]))


if __name__ == "__main__":
    main()
