"""Finds what there is of one run's audio, and its array."""

from collections.abc import Sequence
from pathlib import Path

from hydrotone.stream.inputs.geometry import read_positions
from hydrotone.stream.settings import Settings
from hydrotone.tools.display.sound.base import Sound
from hydrotone.tools.display.sound.clips import Array, Listener
from hydrotone.tools.display.sound.files import RecordedAudio, Recordings
from hydrotone.tools.results.stored import StoredResults


def listener_for(
    given: Settings, recent: Sequence[Sound], stored: StoredResults | None, moved: dict[str, list[Path]]
) -> Listener:
    """`given` are the display's own settings, and `moved` the recordings that are elsewhere now, by name."""
    sounds = [Recordings(stored, moved), *recent, RecordedAudio(stored)] if stored else recent
    settings = stored.settings if stored else given.model_dump()
    places = [given.array, *(_array_places(stored) if stored else ())]
    found = next((path for path in places if path and path.is_file()), None)
    array = Array(read_positions(found), settings["sound_speed"]) if found else None
    return Listener(sounds, array, settings["channels"])


def _array_places(stored: StoredResults) -> list[Path]:
    """The path is stored as it was typed, so it is also sought beside the results and the input."""
    if not stored.settings.get("array"):
        return []
    typed = Path(stored.settings["array"])
    folders = [stored.store.folder.parent, *(Path(each.path).parent for each in stored.recordings[:1])]
    return [typed, *(folder / typed.name for folder in folders)]
