"""The manual's links lead somewhere, and it names every command and setting."""

import argparse
import re
from pathlib import Path

import pytest

from harken.cli import parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PACKAGES = ["harken", "connectors", "feedback", "explain", "detection", "plant", "ml_core"]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def unnamed(names):
    manual = "\n".join(page.read_text() for page in PAGES)
    return sorted(name for name in names if not re.search(rf"\b{name}(?![\w-])", manual))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_image_and_anchor_resolves(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


def test_every_command_is_named():
    (commands,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    assert unnamed(f"harken {name}" for name in commands.choices) == []


def test_every_setting_is_named():
    settings = {
        name
        for source in [*PACKAGES, "edge", "deploy"]
        for path in (ROOT / source).rglob("*")
        if path.suffix in {".py", ".service", ".example", ".yaml"}
        for name in re.findall(r"\bHARKEN_[A-Z_]*[A-Z]\b", path.read_text())
    }
    assert "HARKEN_HOME" in settings
    assert unnamed(settings) == []
