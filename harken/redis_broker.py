"""The production broker: kombu's Redis transport, with each task waiting at most once."""

from typing import Any

from kombu.transport import redis
from kombu.utils.json import dumps

# One message is as good as many, as in the embedded broker. So the list that this reads is short.
PUSH_UNLESS_WAITING = """
    for _, message in ipairs(redis.call("LRANGE", KEYS[1], 0, -1)) do
        if cjson.decode(message).headers.task == ARGV[1] then return 0 end
    end
    return redis.call("LPUSH", KEYS[1], ARGV[2])
"""


class Channel(redis.Channel):
    def _put(self, queue: str, message: dict[str, Any], **kwargs: Any) -> None:
        if task := message["headers"].get("task"):
            with self.conn_or_acquire() as client:
                client.eval(PUSH_UNLESS_WAITING, 1, queue, task, dumps(message))
        else:
            super()._put(queue, message, **kwargs)


class Transport(redis.Transport):
    Channel = Channel
