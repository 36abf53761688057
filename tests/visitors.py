"""The web process's whole stack, from uvicorn's reading of a proxy's headers on, with no port."""

import asyncio

import httpx
import uvicorn

from harken import handler


def stack():
    config = uvicorn.Config(handler.application(), log_config=None, interface="asgi3")
    config.load()
    return config.loaded_app


class Visitor:
    def __init__(self, app, address="127.0.0.1", url="http://127.0.0.1", headers=None):
        transport = httpx.ASGITransport(app, client=(address, 1))
        self.client = httpx.AsyncClient(transport=transport, base_url=url, headers=headers)

    def get(self, path, **options):
        return asyncio.run(self.client.get(path, **options))

    def post(self, path, **options):
        return asyncio.run(self.client.post(path, **options))


def bearing(token):
    return {"Authorization": f"Bearer {token}"}
