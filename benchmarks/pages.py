"""Writing a study's findings into the manual, between the two comments that mark its place."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

import torch

from benchmarks.report import Part

DOCS = Path(__file__).parents[1] / "docs"
OPENING, CLOSING = "<!-- study {} -->", "<!-- end -->"


def page_of(study: str, docs: Path = DOCS) -> Path:
    (page,) = (page for page in docs.rglob("*.md") if OPENING.format(study) in page.read_text())
    return page


def rewrite(study: str, parts: Sequence[Part], docs: Path = DOCS) -> Path:
    page, paragraphs = page_of(study, docs), []
    for markdown, picture in parts:
        if picture:
            (file := docs / "images" / picture[0]).write_text(picture[1])
            markdown = f"![{markdown}]({os.path.relpath(file, page.parent)})"
        paragraphs.append(markdown)
    paragraphs.append(f"<sub>`make bench DATA=FOLDER STUDY={study}`, on {_hardware()}.</sub>")
    before, opening, rest = page.read_text().partition(OPENING.format(study))
    page.write_text("\n\n".join([before + opening, *paragraphs, rest[rest.index(CLOSING) :]]))
    return page


def _hardware() -> str:
    about = Path("/proc/cpuinfo")
    named = about.exists() and re.search(r"model name\s*: (.+)", about.read_text())
    processor = f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}"
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return f"{processor} and {gpu}, with torch {torch.__version__.partition('+')[0]}"
