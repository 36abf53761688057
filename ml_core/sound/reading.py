"""Sound files of any format, as windows of mono samples at one rate."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
import soxr

from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.language import gettext as _
from ml_core.sound import quality

RATE_HZ = 16000
MAX_BYTES = 2 * 2**30
MAX_SECONDS = 4 * 3600
MAX_RATE_HZ = 768_000
CLIP_SECONDS = 30  # up to this, a file is one window
WINDOW_SECONDS = 10  # the windows of a longer one
CHECKED_SECONDS = 300  # up to this, `probe` decodes the whole file

CHANNELS_HEARD = 8
DEAD_CHANNEL = 0.1  # of the loudest channel's amplitude
BLOCK_VALUES = 2**22
UNKNOWN_FRAMES = 2**63 - 1  # libsndfile's SF_COUNT_MAX


@dataclass(frozen=True)
class Stretch:
    """What a window is made from: the channel that Harken hears, as it was recorded."""

    span: Span
    samples: np.ndarray | None  # float32; None where the recording is damaged
    rate_hz: int
    whole_s: float  # the length of the recording

    def window(self) -> "Window":
        if self.samples is None:
            return _unusable(self.span, _("the recording is damaged here"))
        return as_window(self.samples, self.rate_hz, start=self.span[0])


@dataclass(frozen=True)
class Window:
    """A stretch of a file, ready to be judged unless it has a problem."""

    span: Span
    problem: str
    samples: np.ndarray  # mono at RATE_HZ, without its offset and its dropouts
    clock: np.ndarray  # the time in the file, in seconds, at even steps through `samples`
    nyquist_hz: float  # of the file


def probe(path: Path, name: str | None = None) -> float:
    """The duration in seconds of a file that Harken can take; a Refusal for any other."""
    with _opened(path, name) as file:
        cuts = _cuts(file, None)
        duration = file.frames / file.samplerate
        for first, last in cuts if duration <= CHECKED_SECONDS else (cuts[0], cuts[-1]):
            _decode(file, first, last)
        return duration


def read(path: Path, span: Span | None = None) -> np.ndarray:
    """Mono float32 samples at RATE_HZ, for playback."""
    with _opened(path) as file:
        cuts = _cuts(file, span)
        stream = soxr.ResampleStream(file.samplerate, RATE_HZ, num_channels=1)
        pieces = [
            stream.resample_chunk(_finite(_decode(file, *cut)), last=cut == cuts[-1])
            for cut in cuts
        ]
        return np.concatenate(pieces)


def survey(path: Path) -> list[tuple[Span, str]]:
    """Each window's span, and why it cannot be judged, or "" if it can."""
    return [(window.span, window.problem) for window in windows(path)]


def windows(path: Path, span: Span | None = None) -> Iterator[Window]:
    """The windows of a file or of a span, one in memory at a time."""
    return (stretch.window() for stretch in stretches(path, span))


def stretches(path: Path, span: Span | None = None) -> Iterator[Stretch]:
    """Each is decoded on its own, so a window's span gives the same samples again."""
    with ExitStack() as stack:
        file = stack.enter_context(_opened(path))
        cuts, rate = _cuts(file, span), file.samplerate
        for first, last in cuts:
            try:
                samples = _decode(file, first, last)
            except soundfile.SoundFileError:
                if len(cuts) == 1:
                    raise
                stack.close()  # a decoder that has met damage does not recover
                file = stack.enter_context(_opened(path))
                samples = None
            yield Stretch((first / rate, last / rate), samples, rate, file.frames / rate)


def as_window(samples: np.ndarray, rate_hz: int = RATE_HZ, start: float = 0.0) -> Window:
    """Mono float32 samples at any rate, checked and cleaned."""
    span = (start, (round(start * rate_hz) + len(samples)) / rate_hz)
    samples, clock, problem = quality.clean(samples, rate_hz)
    if problem:
        return _unusable(span, problem)
    if rate_hz != RATE_HZ:
        samples = soxr.resample(samples, rate_hz, RATE_HZ)
    return Window(span, "", samples, start + clock, rate_hz / 2)


def noise() -> Window:
    """Something to judge, for trying a model out."""
    return as_window(np.random.default_rng(0).random(WINDOW_SECONDS * RATE_HZ, np.float32))


def _unusable(span: Span, problem: str) -> Window:
    return Window(span, problem, np.empty(0, np.float32), np.empty(0), 0.0)


@contextmanager
def _opened(path: Path, name: str | None = None) -> Iterator[soundfile.SoundFile]:
    """The file within Harken's limits. A decoding error inside the block is a Refusal too."""

    def refusal(cause: str) -> Refusal:
        return Refusal(f"{name or path}: {cause}")

    if not path.is_file():
        raise refusal(_("there is no such file."))
    size = path.stat().st_size
    if size == 0:
        raise refusal(_("the file is empty."))
    if size > MAX_BYTES:
        limit = {"limit": MAX_BYTES // 2**30}
        raise refusal(_("the file is larger than %(limit)d GiB; split it.") % limit)
    try:
        raw = path.open("rb", buffering=0)
    except OSError as error:
        raise refusal(_("the file cannot be opened (%(why)s).") % {"why": error.strerror}) from None
    with raw:
        try:
            # By descriptor, so that the content decides the format and the name never does.
            # It gets a copy, since libsndfile closes a descriptor that it cannot read.
            file = soundfile.SoundFile(os.dup(raw.fileno()))
        except soundfile.SoundFileError:
            raise refusal(_("this is not a WAV, FLAC, OGG or MP3 sound file.")) from None
    with file:
        if cause := _past_limits(file):
            raise refusal(cause)
        try:
            yield file
        except soundfile.SoundFileError:
            raise refusal(_("the sound in this file is damaged or cut short.")) from None


def _past_limits(file: soundfile.SoundFile) -> str:
    if file.frames == 0:
        return _("the file is empty.")
    if file.frames == UNKNOWN_FRAMES:
        return _("the file does not state its length; it may be unfinished or cut short.")
    if file.frames > MAX_SECONDS * file.samplerate:
        limit = {"limit": MAX_SECONDS // 3600}
        return _("the recording is longer than %(limit)d hours; split it.") % limit
    if file.samplerate > MAX_RATE_HZ:
        return _("the sample rate is above %(limit)d Hz.") % {"limit": MAX_RATE_HZ}
    return ""


def _cuts(file: soundfile.SoundFile, span: Span | None) -> list[tuple[int, int]]:
    """Each window's first and last frame. The last window takes the remainder."""
    rate = file.samplerate
    first, last = (0, file.frames) if span is None else (round(at * rate) for at in span)
    first = min(max(first, 0), file.frames)
    last = min(max(last, first), file.frames)
    if last - first <= CLIP_SECONDS * rate:
        return [(first, last)]
    step = WINDOW_SECONDS * rate
    return list(pairwise([*range(first, last - step // 2, step), last]))


def _decode(file: soundfile.SoundFile, first: int, last: int) -> np.ndarray:
    """One channel at the file's own rate."""
    if first == last:
        return np.empty(0, np.float32)
    # An MP3 frame borrows bits from those before it, so decoding starts a little early.
    lead = min(first, file.samplerate // 2) if file.format == "MP3" else 0
    if file.tell() != first - lead:
        file.seek(first - lead)
    if file.channels <= CHANNELS_HEARD:
        frames = file.read(last - first + lead, "float32", always_2d=True)[lead:]
    else:
        blocks = file.blocks(BLOCK_VALUES // file.channels, frames=last - first, dtype="float32")
        frames = np.concatenate([block[:, :CHANNELS_HEARD].copy() for block in blocks])
    # An MP3's stated length is an estimate; any other format that ends early is cut short.
    if len(frames) < last - first and file.format != "MP3":
        raise soundfile.SoundFileError
    return _first_live_channel(frames)


def _first_live_channel(frames: np.ndarray) -> np.ndarray:
    # Not the mean of the channels: microphones apart would comb-filter, and opposite phases cancel.
    if frames.shape[1] == 1 or not len(frames):
        return frames[:, 0]
    glimpse = frames[:: max(1, len(frames) // 4999)]
    levels = _finite(glimpse).std(axis=0)
    return np.ascontiguousarray(frames[:, np.argmax(levels >= DEAD_CHANNEL * levels.max())])


def _finite(samples: np.ndarray) -> np.ndarray:
    return np.where(np.abs(samples) < quality.ABSURD, samples, np.float32(0))
