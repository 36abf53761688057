"""Following the server's live version and costs, and judging clips by them."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from harken_edge.clips import Clip
from harken_edge.server import Unavailable
from ml_core.costs import Costs
from ml_core.language import gettext as _
from ml_core.sound import exported, reading
from ml_core.sound.model import SoundModel

PATIENCE_S = 90  # for a version that is on its way; then the server judges until it comes
REFETCH_S, RETRY_S = 15, 300  # after one that did not come, and one that was of no use
MODELS_KEPT = 3  # so that a rollback needs no download
UNSAID = ("start", "end", "evidence")

log = logging.getLogger(__name__)


class Judge:
    """When in any doubt it gives no verdict, and the clip's sound goes to the server instead."""

    def __init__(self, folder: Path, fetch: Callable[[str], bytes]) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._fetch = folder, fetch
        self._live: dict[str, Any] = {}
        self._model: SoundModel | None = None
        self._awaited_since = self._retry_at = 0.0
        self.trouble = ""

    @property
    def version(self) -> int | None:
        return self._live["version"] if self._model else None

    @property
    def expecting(self) -> bool:
        """Whether the live version is about to arrive, so that clips had better wait for it."""
        awaited = self._live and not (self._model or self.trouble or self._live["failed"])
        return bool(awaited) and time.monotonic() < self._awaited_since + PATIENCE_S

    def follow(self, assignment: dict[str, Any], *, offline: bool = False) -> None:
        """A version that is no longer live is dropped at once, even before the next is at hand."""
        live = (assignment["code"] == exported.fingerprint() and assignment["live"]) or {}
        if any(live.get(name) != self._live.get(name) for name in ("version", "sha256")):
            self._model, self.trouble = None, ""
            self._awaited_since = self._retry_at = time.monotonic()
        self._live = live
        if live.get("sha256") and not self._model and time.monotonic() >= self._retry_at:
            self._load(live["sha256"], offline)

    def verdict(self, clip: Clip) -> dict[str, Any] | None:
        """As the server takes it, without what goes without saying."""
        if not self._model:
            return None
        try:
            model = self._model.priced(Costs(**self._live["costs"]))
            found = model.judge(exported.MACHINE, clip.window())
            said = {f.name: getattr(found, f.name) for f in fields(found) if f.name not in UNSAID}
            verdict = {name: v for name, v in said.items() if v or isinstance(v, float)}
            json.dumps(verdict, allow_nan=False)
        except Exception:
            log.exception(_("%s could not be judged here, so its sound is sent"), clip.name)
            return None
        return {**verdict, "version": self._live["version"], "pricing": self._live["pricing"]}

    def _load(self, sha256: str, offline: bool) -> None:
        kept = self._folder / bytes.fromhex(sha256).hex()
        content = kept.read_bytes() if kept.exists() else b""
        if fetched := hashlib.sha256(content).hexdigest() != sha256:
            if offline:
                return
            try:
                content = self._fetch(sha256)
            except Unavailable as error:
                log.warning(_("The live version could not be fetched: %s"), error)
                self._retry_at = time.monotonic() + REFETCH_S
                return
        try:
            if hashlib.sha256(content).hexdigest() != sha256:
                raise ValueError(_("it does not match its hash"))
            model = exported.loads(content)
            model.judge(exported.MACHINE, reading.noise())  # which tries its graph, and warms it
        except Exception as error:
            words = {"version": self._live["version"], "why": error}
            self.trouble = _("Version %(version)s cannot be used here: %(why)s") % words
            self._retry_at = time.monotonic() + RETRY_S
            log.warning("%s", self.trouble)
            return
        self._model, self.trouble = model, ""
        log.info(_("Judging by version %s"), self.version)
        if fetched:
            others = sorted(set(self._folder.iterdir()) - {kept}, key=lambda p: -p.stat().st_mtime)
            for old in others[MODELS_KEPT - 1 :]:
                old.unlink()
            kept.write_bytes(content)  # a torn copy fails its hash, and is fetched again
