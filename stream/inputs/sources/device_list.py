"""PortAudio's list of inputs, and how to know a device again when the list has changed."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hydrotone.stream.core.errors import UserError

_PLUGIN_CHANNELS = 32  # ALSA's plugins claim this many or more, whatever lies behind them
# Windows lists each input under four interfaces. This one gives its whole name and true rate, and does not resample.
_PREFERRED = "Windows WASAPI"
_CARD_NUMBER = re.compile(r"(?<=hw:)\d+")


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    channels: int
    rate: float
    interface: str  # PortAudio's host API

    def is_like(self, other: "Device") -> bool:
        """Whether they may be one device. ALSA numbers a card anew each time that it is plugged in."""
        return self.interface == other.interface and _unnumbered(self.name) == _unnumbered(other.name)

    def overstates_channels(self) -> bool:
        return self.interface == "ALSA" and self.channels >= _PLUGIN_CHANNELS and not _CARD_NUMBER.search(self.name)


@dataclass(frozen=True)
class Choice:
    """A device, with the like ones that were listed beside it. None of those may ever stand in for it."""

    device: Device
    like: tuple[Device, ...]  # in the list's order, itself included

    @classmethod
    def named(cls, name: str) -> "Choice":
        """By its number or a part of its name; the default input has none."""
        device = _find(name)
        return cls(device, tuple(filter(device.is_like, input_devices())))

    def again(self) -> "Choice":
        """The same device in the present list, or UserError."""
        like = tuple(filter(self.device.is_like, input_devices()))
        were, are = ([each for each in devices if each.name == self.device.name] for devices in (self.like, like))
        if len(were) == len(are):  # devices of one name differ only in their order
            return Choice(are[were.index(self.device)], like)
        renamed = [each for each in like if each.name not in {known.name for known in self.like}]
        if not are and len(renamed) == 1:
            return Choice(renamed[0], like)
        raise UserError(f"cannot open the device {self.device.name}: is it plugged in? Trying again")


def input_devices() -> list[Device]:
    return [_device(found) for found in portaudio().query_devices() if found["max_input_channels"]]


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise UserError("sound cards need PortAudio, which is missing: install it (Debian: libportaudio2)") from None
    except Exception as error:  # its PortAudioError, which cannot be named while the import fails
        raise UserError(f"PortAudio does not start ({error}): check that the sound server is running") from None
    return sounddevice


def _find(name: str) -> Device:
    try:
        return _device(portaudio().query_devices(_query(name), "input"))
    except UserError:
        raise
    except (ValueError, portaudio().PortAudioError) as error:
        count = "several input devices match" if str(error).startswith("Multiple") else "no input device matches"
        raise UserError(f"{count} {name or 'default'!r}: choose one from `hydrotone devices`") from None


def _query(name: str) -> int | str | None:
    """What to ask sounddevice for, which looks for the words of a text in "NAME, INTERFACE"."""
    if name.isdecimal():
        return int(name)
    for interface in portaudio().query_hostapis():
        if interface["name"] == _PREFERRED and interface["default_input_device"] >= 0:
            if not name:
                return int(interface["default_input_device"])
            with suppress(ValueError):
                return int(portaudio().query_devices(f"{name} {_PREFERRED}", "input")["index"])
    return name or None


def _device(found: dict[str, Any]) -> Device:
    interface = portaudio().query_hostapis()[found["hostapi"]]["name"]
    return Device(found["index"], found["name"], found["max_input_channels"], found["default_samplerate"], interface)


def _unnumbered(name: str) -> str:
    return _CARD_NUMBER.sub("", name)
