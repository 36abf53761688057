"""An S3 server of one's own, on a free port of this machine."""

import logging
import os
import uuid
from contextlib import contextmanager
from unittest import mock

from tests.services import free_port


def environment(port):
    """With which boto asks that port, and nothing else, for anything."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }


@contextmanager
def asking(port):
    others = {k: v for k, v in os.environ.items() if not k.startswith("AWS_")}
    with mock.patch.dict(os.environ, others | environment(port), clear=True):
        yield


@contextmanager
def server():
    """Yields what makes an empty bucket and gives its URL."""
    with asking(port := free_port()):
        import boto3
        from moto.server import ThreadedMotoServer

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        (moto := ThreadedMotoServer("127.0.0.1", port, verbose=False)).start()
        client = boto3.Session().client("s3")

        def new_bucket():
            client.create_bucket(Bucket=(name := uuid.uuid4().hex))
            return f"s3://{name}/plant/one"

        try:
            yield new_bucket
        finally:
            moto.stop()


def host(folder, url=""):
    """The settings of a host whose HARKEN_HOME is this folder."""
    (folder / "scratch").mkdir(parents=True, exist_ok=True)
    root = folder / "cache" if url else folder
    return {
        "HOME": folder,
        "SCRATCH_DIR": folder / "scratch",
        "CACHE_DIR": folder / "cache",
        "FILES_URL": url,
        **{f"{name.upper()}_DIR": root / name for name in ("captures", "readings", "models")},
    }
