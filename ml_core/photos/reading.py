"""Photo files of any format, as upright pixels of 8-bit colour with nothing else attached."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.photos import formats, quality

MAX_PIXELS = 110_000_000
MIN_SIDE_PX = 16
DRAFT_PX = 1280  # a JPEG shrinks as it is decoded, but coarsely, so a resize does the last of it
# The bits that cameras fill of a 16-bit sample. Only a frame that is nearly black can pass for
# the depth below, so 10 is left out: a dim 12-bit photo would be four times as bright as the next.
DEPTHS = (8, 12, 16)
BANDS = 64
UPRIGHT = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
ON_ITS_SIDE = (5, 6, 7, 8)

# Pillow warns of odd tags, which do not matter here, and of sizes that MAX_PIXELS allows.
warnings.filterwarnings("ignore", module=r"PIL\.")

_decoders = threading.Semaphore(2)  # many uploads at once must not each hold a whole photo


class TooLarge(Refusal):
    """A photo of more than MAX_PIXELS."""


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray  # (row, column, colour) bytes, upright
    size: tuple[int, int]  # width and height of the upright original
    problem: str  # why it cannot be judged, or ""


def read(path: Path, longest_px: int, name: str | None = None) -> Photo:
    """A photo, shrunk if need be until neither side is longer than `longest_px`."""
    with _opened(path, name) as file:
        size = file.size
        drafted = file.draft(None, _within(size, max(longest_px, DRAFT_PX)))
        whole = _eight_bit(file, path)
        orientation = file.getexif().get(ExifTags.Base.Orientation)
        box = drafted[1] if drafted else None
        image = _shrunk(whole, _within(size, max(longest_px, quality.JUDGED_PX)), box)
        problem = quality.problem(np.asarray(_shrunk(image, _within(size, quality.JUDGED_PX))))
        image = _shrunk(image, _within(size, longest_px))
    if min(size) < MIN_SIDE_PX:
        problem = _("the photo is too small")
    if orientation in UPRIGHT:
        image = image.transpose(UPRIGHT[orientation])
    return Photo(np.array(image), size[::-1] if orientation in ON_ITS_SIDE else size, problem)


def probe(path: Path, name: str | None = None) -> None:
    """A Refusal for a file that `read` would not take, at the least cost that can tell."""
    with _opened(path, name) as file:
        if file.format != "PNG":  # whose checksums have vouched for it
            file.draft(None, (1, 1))
            file.load()
            file.getexif()


def jpeg(pixels: np.ndarray) -> bytes:
    """Pixels as a file for a browser. It has no tags, so it cannot say where it was taken."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def from_jpeg(content: bytes) -> np.ndarray:
    """The pixels of what `jpeg` made."""
    return np.asarray(Image.open(io.BytesIO(content), formats=["JPEG"]))


@contextmanager
def _opened(path: Path, name: str | None = None) -> Iterator[ImageFile.ImageFile]:
    about = {"name": name or path, "limit": MAX_PIXELS // 10**6}
    too_large = _("%(name)s: this photo has more than %(limit)d megapixels; send a smaller one.")
    readers = formats.readers(path, str(about["name"]))
    try:
        with Image.open(path, formats=readers) as file:
            if file.width * file.height > MAX_PIXELS:
                raise TooLarge(too_large % about)
            file.verify()  # which leaves the file unusable
        with _decoders, Image.open(path, formats=readers) as file:
            yield file
    except Image.DecompressionBombError:
        raise TooLarge(too_large % about) from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, TypeError, IndexError):
        message = _("%(name)s: this photo is damaged or cut short; copy or take it again.")
        raise Refusal(message % about) from None


def _eight_bit(file: ImageFile.ImageFile, path: Path) -> Image.Image:
    """Decoded, as grey or RGB."""
    deep_colour = file.mode == "RGB" and any(";16" in str(tile.args) for tile in file.tile)
    file.load()
    if file.mode.startswith(("I", "F")):
        return _scaled(np.asarray(file))
    if deep_colour and (high := np.asarray(file)).max() < 2 ** (DEPTHS[-2] - 8):
        return _scaled(high.astype(np.uint16) << 8 | _low_bytes(path))
    if file.mode in ("L", "RGB"):
        return file
    image = file.convert("RGB")
    if "A" in file.getbands() and (alpha := file.getchannel("A")).getbbox():
        image.paste(0, mask=alpha.point([255] + [0] * 255))  # what was cut out is not the part
    return image


def _scaled(samples: np.ndarray) -> Image.Image:
    """Deep samples as bytes, taking the fewest bits that hold them for the camera's range."""
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
    top = float(samples.max())
    ranges = [1] * (samples.dtype.kind == "f") + [2**bits - 1 for bits in DEPTHS]
    if _is_only_noise(samples):  # a covered lens, which must not be brightened into a picture
        ranges = ranges[-1:]
    full = next((each for each in ranges if top <= each), top)
    bands = np.array_split(samples, BANDS)  # since floats of the whole would take four times more
    levels = [
        np.rint(band * np.float32(255 / full)).clip(0, 255).astype(np.uint8) for band in bands
    ]
    return Image.fromarray(np.concatenate(levels))


def _is_only_noise(samples: np.ndarray) -> bool:
    """In a picture of anything, a pixel is much like its neighbour."""
    rows = samples[:: max(len(samples) // BANDS, 1)].astype(np.float64)
    rows -= rows.mean(axis=(0, 1))
    return bool(np.sum(rows[:, 1:] * rows[:, :-1]) < 0.1 * np.sum(rows**2))


def _low_bytes(path: Path) -> np.ndarray:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""

    def swapped(args: Any) -> Any:
        if isinstance(args, tuple):
            return (swapped(args[0]), *args[1:])
        return args[:-1] + ("L" if args.endswith("B") else "B")

    with Image.open(path) as file:
        file.tile = [tile._replace(args=swapped(tile.args)) for tile in file.tile]
        return np.asarray(file)


def _within(size: tuple[int, int], longest_px: int) -> tuple[int, int]:
    scale = min(1, longest_px / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _shrunk(
    image: Image.Image, size: tuple[int, int], box: tuple[float, ...] | None = None
) -> Image.Image:
    return image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=2).convert("RGB")  # type: ignore[arg-type]
