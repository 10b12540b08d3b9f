"""A sound card, through PortAudio."""

import time
from collections.abc import Iterator
from typing import Any

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.wording import count_of
from hydrotone.stream.inputs.geometry import read_positions
from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.inputs.sources.clock import SampleClock
from hydrotone.stream.inputs.sources.device_list import Choice, Device, portaudio
from hydrotone.stream.inputs.sources.feed import IDLE_S, OUTAGE_S, Feed
from hydrotone.stream.settings import Settings

BLOCK_S = 0.02
BUFFER_S = 0.2
LATE_S = 0.1
HUNG_S = 20.0


class DeviceSource(Feed):
    """Opens the device again whenever it stops, or gives nothing but zeros.

    `memo` carries the choice of device over a restart, since its number or name may by then be another's.
    """

    def __init__(self, settings: Settings, name: str, memo: dict[str, Any]) -> None:
        self._memo = memo
        if "device" in memo:
            _list_anew()
        memo["device"] = memo["device"].again() if "device" in memo else Choice.named(name)
        channels = settings.input_channels or _usual_channels(settings, self._device)
        rate = settings.rate or self._device.rate
        super().__init__(rate, channels, SampleClock(rate, LATE_S))
        self._looked = self._called = self._heard = time.monotonic()
        self._open(self._device).close()

    @property
    def _device(self) -> Device:
        choice: Choice = self._memo["device"]
        return choice.device

    def describe(self) -> list[str]:
        return [f"Device {self._device.name}: {count_of(self.channels, 'channel')} at {self.rate:g} Hz"]

    def blocks(self) -> Iterator[Block]:
        self._looked = self._heard = time.monotonic()
        return super().blocks()

    def capture(self) -> None:
        while not self.closed.is_set():
            _list_anew()  # also at first, since on Windows only the thread that started PortAudio can open a device
            try:
                self._listen()
            except (UserError, portaudio().PortAudioError):
                self.warnings = [f"cannot open the device {self._device.name}: is it plugged in? Trying again"]
                self.closed.wait(0.5)
            self._looked = time.monotonic()

    def check(self) -> None:
        super().check()
        if time.monotonic() - self._looked > HUNG_S:
            raise TimeoutError(f"the driver of {self._device.name} hangs")  # only a new process gets rid of it

    def _listen(self) -> None:
        self._memo["device"] = self._memo["device"].again()
        with self._open(self._device):
            opened = self._called = time.monotonic()
            while not self.closed.wait(IDLE_S):
                self._looked = time.monotonic()
                if self._looked - max(self._heard, opened) > OUTAGE_S:
                    fault = "gives only zeros" if self._looked - self._called < OUTAGE_S / 2 else "has stopped"
                    self.warnings = [f"the device {self._device.name} {fault}: opening it again"]
                    return
                if self._heard > opened:
                    self.warnings = []

    def _open(self, device: Device) -> Any:
        try:
            return portaudio().InputStream(
                device=device.index,
                samplerate=self.rate,
                channels=self.channels,
                dtype="float32",
                blocksize=round(BLOCK_S * self.rate),
                latency=BUFFER_S,
                callback=self._on_audio,
            )
        except portaudio().PortAudioError as error:
            raise UserError(
                f"cannot open {device.name} with {self.channels} channels at {self.rate:g} Hz ({error.args[0]}):"
                " check --rate and --input-channels against `hydrotone devices`, and that no other program holds it"
            ) from None

    def _on_audio(self, samples: RealArray, frames: int, times: Any, status: Any) -> None:
        self._called = time.monotonic()
        if samples.any():
            self._heard = self._called
        if self._called - self._heard < OUTAGE_S:  # lasting zeros are an outage, not a quiet sea
            self.arrive(samples.copy(), status.input_overflow)


def _list_anew() -> None:
    """PortAudio lists the devices only when it starts."""
    portaudio()._terminate()
    portaudio()._initialize()


def _usual_channels(settings: Settings, device: Device) -> int:
    if settings.array:
        return len(read_positions(settings.array))
    return max((2, *(settings.channels or ()))) if device.overstates_channels() else device.channels
