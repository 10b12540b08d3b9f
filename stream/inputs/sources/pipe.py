"""Standard input: a WAV stream, or raw samples."""

import math
import os
import time
from collections.abc import Generator, Iterator
from dataclasses import replace

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.recordings.formats import true_rate
from hydrotone.stream.inputs.recordings.header import UnreadableError, miscount
from hydrotone.stream.inputs.recordings.readers import riff
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.inputs.sources import mismatch
from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.inputs.sources.byte_stream import READ_BYTES, ByteStream
from hydrotone.stream.inputs.sources.clock import SampleClock
from hydrotone.stream.inputs.sources.feed import IDLE_S, idle_block
from hydrotone.stream.inputs.sources.pace import PaceWatch, usual_rate
from hydrotone.stream.inputs.sources.pcm import PcmDecoder
from hydrotone.stream.settings import Settings

STEADY_S = 2.0
OTHER_FORMATS = {b"fLaC": "FLAC", b"OggS": "Ogg", b"FORM": "AIFF", b"riff": "W64", b".snd": "AU", b"wvpk": "WavPack"}
AS_WAV = "give the file's name, or convert it on the way, as in `sox FILE -t wav - | hydrotone run -`"
_GUESSED_BYTES = 0x7FF00000  # writers that cannot know the length put 0, or about 2 or 4 GiB


class PipeSource:
    """Reads as fast as the analysis allows, and loses nothing. It has UTC once the audio is seen to keep real time."""

    seconds = None
    live = False

    def __init__(self, settings: Settings, descriptor: int = 0) -> None:
        if os.isatty(descriptor):
            raise UserError("standard input is a terminal: pipe audio in, as in `arecord -f dat | hydrotone run -`")
        self.report = InputReport()
        self._stream = ByteStream(descriptor)
        self._wave: riff.Wave | None = None
        head = self._stream.peek(12)
        if not head:
            raise UserError("standard input is empty: check the program that feeds it")
        if head[:4] in OTHER_FORMATS:
            raise UserError(f"standard input holds {OTHER_FORMATS[head[:4]]}, not WAV: {AS_WAV}")
        if riff.is_wave(head):
            chunks: riff.Chunks = {}
            try:
                self._wave = riff.read_head(self._stream, chunks)
                self._pcm = _decoder_for(self._wave, settings)
            except UnreadableError as error:
                raise UserError(f"the WAV on standard input: {error}") from None
            if b"harp" in chunks:
                self.report.warn(
                    "standard input is a HARP file: give its name, or its times and true rate are not used"
                )
        else:
            self._pcm = PcmDecoder.from_settings(settings, "standard input has no WAV header", "int16")
            if fault := mismatch.wrong_type(self._stream.peek(mismatch.PROBE_BYTES), self._pcm.code):
                raise UserError(f"standard input is not {self._pcm.describe()}: {fault}")
        self._pace = None if self._wave or "speed" in settings.model_fields_set else PaceWatch(self._pcm.rate)
        self.rate, self.channels = self._pcm.rate, self._pcm.channels

    @property
    def warnings(self) -> list[str]:
        return self.report.warnings

    def describe(self) -> list[str]:
        return [f"Standard input: {self._pcm.describe()}"]

    def blocks(self) -> Iterator[Block]:
        clock = SampleClock(self.rate, tolerance_s=math.inf)
        since, since_index, waited_s, real_time = time.monotonic(), 0, 0.0, False
        pieces = self._wav_pieces(self._wave) if self._wave else self._pieces(math.inf)
        while True:
            began = time.monotonic()
            readable = self._stream.is_ready(IDLE_S)
            now = time.monotonic()
            waited_s += now - began
            if not readable:
                yield idle_block(self.channels)
                continue
            if not (piece := next(pieces, b"")):
                return
            [block] = clock.place(self._pcm.decode(piece), now, time.time())
            if self._pace:
                self._pace.add(len(block.samples), now)
            if now - since > STEADY_S:
                if self._pace and waited_s > STEADY_S / 4:  # or it is the analysis that sets the pace
                    self._check_pace(self._pace.wrong_pace)
                end = block.index + len(block.samples)
                pace = (end - since_index) / self.rate / (now - since)
                real_time |= abs(pace - 1) < 0.1 and waited_s > STEADY_S / 4
                since, since_index, waited_s = now, end, 0.0
            yield block if real_time else replace(block, utc=None)

    def _check_pace(self, pace: float | None) -> None:
        """Any pace is allowed in a pipe, but that of another usual rate is hardly chance."""
        if pace and usual_rate(pace * self.rate):
            self.report.warn(
                f"standard input may not be {self._pcm.describe()}: {mismatch.wrong_pace(pace, self._pcm)}"
            )
            self._pace = None

    def _pieces(self, most_bytes: float) -> Generator[bytes, None, int]:
        """Returns how many bytes came."""
        count = 0
        while count < most_bytes and (piece := self._stream.read_some(int(min(READ_BYTES, most_bytes - count)))):
            count += len(piece)
            yield piece
        return count

    def _wav_pieces(self, wave: riff.Wave) -> Iterator[bytes]:
        """As in a file, the stated length holds only if metadata follows it. Another WAV may follow that."""
        while True:
            stated = wave.stated_bytes
            count = yield from self._pieces(stated)
            if count == stated and not self._skip_metadata(wave):
                count += yield from self._pieces(math.inf)
            frame_bytes = self._pcm.frame_bytes
            if 0 < stated < _GUESSED_BYTES and (fault := miscount(stated // frame_bytes, count // frame_bytes)):
                self.report.warn(f"standard input{' ended early' * (count < stated)}: {fault}")
            if not riff.is_wave(self._stream.peek(12)):
                return
            try:
                before, wave = wave, riff.read_head(self._stream, {})
                if (wave.rate, wave.channels, wave.code) != (before.rate, before.channels, before.code):
                    raise UnreadableError("another WAV follows, with another rate, channel count or sample type")
            except UnreadableError as error:
                self.report.skip_rest("standard input", str(error))
                return
            self._pcm.restart()

    def _skip_metadata(self, wave: riff.Wave) -> bool:
        """False, with nothing read, if what follows the stated samples is more of them."""
        size, found = wave.stated_bytes, False
        while True:
            ahead = self._stream.peek(13)
            pad = riff.pad_bytes(size, ahead)
            if len(ahead) - pad < 8 or ahead[pad:].startswith((*riff.TAGS, *riff.MAGIC)):
                self._stream.seek(pad)
                return True
            name, size = riff.chunk_head(ahead[pad:], wave.order)
            if not riff.is_chunk_name(name) or size > riff.MAX_METADATA_BYTES:
                return found
            self._stream.seek(pad + 8 + size)
            found = True


def _decoder_for(wave: riff.Wave, settings: Settings) -> PcmDecoder:
    if wave.code is None:
        raise UnreadableError("it is compressed. Give the file's name instead")
    if settings.input_channels not in (None, wave.channels):
        raise UnreadableError(f"it has {wave.channels} channels. Leave out --input-channels")
    return PcmDecoder(true_rate(wave.rate, settings.rate), wave.channels, wave.code)
