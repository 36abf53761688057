"""Where stored files are shared, if not on the disk."""

import re
from importlib.util import find_spec

from harken.settings.base import CAPTURES_DIR, DEMO, HOME, MODELS_DIR, READINGS_DIR, env
from ml_core.errors import Refusal

FILES_URL = "" if DEMO else env.str("HARKEN_FILES_URL", "")  # a demo keeps off the plant's bucket
CACHE_DIR = HOME / "cache"
try:
    CACHE_BYTES = int(env.float("HARKEN_FILES_CACHE_GB", 10) * 2**30)
except (ValueError, OverflowError):
    raise Refusal("HARKEN_FILES_CACHE_GB: give a number, such as 10") from None

if FILES_URL:
    if not re.fullmatch(r"s3://[\w.-]+(/[\w-][\w.=-]*)*/?", FILES_URL):
        raise Refusal("HARKEN_FILES_URL: give an address like s3://bucket/harken")
    if not find_spec("storages"):
        raise Refusal('HARKEN_FILES_URL: S3 needs an extra; run pip install "harken[s3]"')
    _own = (CAPTURES_DIR, READINGS_DIR, MODELS_DIR)
    if any(file.is_file() for folder in _own for file in folder.rglob("*")):
        raise Refusal(
            f"HARKEN_FILES_URL: {HOME} has stored files of its own; "
            "move to S3 with harken backup, and harken restore into a new HARKEN_HOME"
        )
    # Apart from the folders that hold the only copy, so that trimming can never lose a file.
    CAPTURES_DIR, READINGS_DIR, MODELS_DIR = (CACHE_DIR / folder.name for folder in _own)
