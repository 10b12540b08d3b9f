"""Choosing a sound card, and finding it again, in made-up lists of devices."""

import re
import sys
import threading
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.device_list import Choice
from hydrotone.stream.inputs.sources.opening import open_source
from hydrotone.stream.settings import Settings
from tests.live import eventually


@pytest.fixture
def cards(monkeypatch):
    cards = SimpleNamespace(names=[], channels=2, host_api="ALSA", opened=[])

    def query_devices(index=None, kind=None):
        usual = {"max_input_channels": cards.channels, "default_samplerate": 48000, "hostapi": 0}
        listed = [usual | {"index": number, "name": name} for number, name in enumerate(cards.names)]
        return listed[index or 0] if kind else listed

    portaudio = MagicMock(query_devices=query_devices, PortAudioError=OSError)
    portaudio.query_hostapis = lambda: [{"name": cards.host_api}]
    portaudio.InputStream = lambda device, **_: cards.opened.append((device, cards.names[device])) or MagicMock()
    monkeypatch.setitem(sys.modules, "sounddevice", portaudio)
    return cards


def test_a_card_that_returns_under_another_number_is_opened_again(cards):
    cards.names = ["Mic (hw:0,0)", "USB (hw:1,0)"]
    source = open_source(Settings(source=["device:1"]))
    cards.names = ["Mic (hw:0,0)", "Camera (hw:1,0)", "USB (hw:2,0)", "USB (hw:2,1)"]
    threads = set(threading.enumerate())
    with closing(source.blocks()) as blocks:
        next(blocks)
        eventually(lambda: cards.opened[-1] == (2, "USB (hw:2,0)"))
    for capture in set(threading.enumerate()) - threads:
        capture.join()  # while PortAudio is still the made-up one


@pytest.mark.parametrize(
    ("chosen", "before", "without", "after", "found"),
    [
        ("1", ["USB (hw:1,0)", "USB (hw:2,0)"], ["USB (hw:1,0)"], ["USB (hw:0,0)", "USB (hw:1,0)"], 0),
        ("1", ["USB", "USB"], ["Mic", "USB"], ["Mic", "USB", "USB"], 2),
        ("", ["USB", "Mic"], ["Mic"], ["Mic", "USB"], 1),
    ],
    ids=["alsa", "same name", "default"],
)
def test_no_other_device_stands_in_for_the_chosen_one(cards, chosen, before, without, after, found):
    settings, memo = Settings(source=[f"device:{chosen}"]), {}
    cards.names = before
    open_source(settings, memo)
    cards.names = without
    with pytest.raises(UserError, match="plugged in"):
        open_source(settings, memo)
    cards.names = after
    open_source(settings, memo)
    assert [index for index, _ in cards.opened] == [int(chosen or 0), found]


@pytest.mark.parametrize(
    ("name", "host_api", "channels"), [("X32 (hw:1,0)", "ALSA", 32), ("X32", "Core Audio", 32), ("pulse", "ALSA", 2)]
)
def test_only_alsa_plugins_overstate_their_channels(cards, name, host_api, channels):
    cards.names, cards.host_api, cards.channels = [name], host_api, 32
    assert open_source(Settings(source=["device:0"])).channels == channels


@pytest.mark.parametrize(("name", "index"), [("", 3), ("USB", 2), ("USB MME", 0), ("0", 0), ("Scarlett", 4)])
def test_on_windows_a_name_means_the_wasapi_input_unless_it_says_otherwise(monkeypatch, name, index):
    interfaces = [{"name": "MME"}, {"name": "Windows WASAPI", "default_input_device": 3}, {"name": "ASIO"}]
    inputs = [("Line (USB)", 0), ("Mic", 0), ("Line (USB)", 1), ("Mic", 1), ("Scarlett", 2)]
    usual = {"max_input_channels": 2, "default_samplerate": 48000}
    listed = [usual | {"index": n, "name": each, "hostapi": api} for n, (each, api) in enumerate(inputs)]

    def query_devices(query=None, kind=None):
        if not isinstance(query, str):
            return listed[query or 0] if kind else listed
        words = ".*".join(query.split())
        [found] = (each for each in listed if re.search(words, each["name"] + interfaces[each["hostapi"]]["name"]))
        return found

    portaudio = SimpleNamespace(query_devices=query_devices, query_hostapis=lambda: interfaces, PortAudioError=OSError)
    monkeypatch.setitem(sys.modules, "sounddevice", portaudio)
    assert Choice.named(name).device.index == index
