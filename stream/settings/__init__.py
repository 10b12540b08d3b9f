"""Settings, declared once. The flags, the TOML file and the reference page all come from these fields."""

from hydrotone.stream.settings.analysis import AnalysisSettings
from hydrotone.stream.settings.live import LiveSettings
from hydrotone.stream.settings.recordings import InputSettings
from hydrotone.stream.settings.storage import StorageSettings

SECRETS = {"token", "on_event"}  # neither published nor stored; a program's arguments often hold a key


class Settings(StorageSettings, LiveSettings, AnalysisSettings, InputSettings):
    """Everything about one stream."""
