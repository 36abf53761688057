"""The embedded broker: kombu's filesystem transport, made safe for many processes."""

import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from filelock import FileLock
from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, where a worker can read half a message, so write and rename. A
        # task's messages only wake a worker and one is as good as many: they share a name, which
        # keeps the folder small while a worker is busy or down.
        unique = uuid.uuid4().hex
        name = payload["headers"].get("task", unique).replace(".", "-")
        draft = Path(self.data_folder_out, f"{unique}.draft")
        try:
            draft.write_text(dumps(payload))
            draft.replace(draft.with_name(f"{name}.{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)  # a full disk leaves it empty

    def _get(self, queue: str) -> dict[str, Any]:  # type: ignore[override]
        # Kombu takes a message by moving it to /tmp, under its own name. One that a killed worker
        # left there would bar that task for good.
        for message in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            taken = message.with_name(f"{uuid.uuid4().hex}.draft")
            try:
                return loads(message.rename(taken).read_bytes())
            except (OSError, ValueError):  # another worker has it, or a power cut emptied it
                continue
            finally:
                taken.unlink(missing_ok=True)
        raise Empty

    # Kombu creates an exchange's file before it locks it, and a reader can come in between.

    def _queue_bind(self, *args: Any) -> None:
        with FileLock(self.control_folder / "bindings.lock"):
            super()._queue_bind(*args)

    def get_table(self, exchange: str) -> list[Any]:
        with FileLock(self.control_folder / "bindings.lock"):
            return super().get_table(exchange)


class Transport(filesystem.Transport):
    Channel = Channel
