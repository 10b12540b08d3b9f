"""Settings of the live nodes."""

from pydantic import Field

from hydrotone.stream.settings.base import Group


class LiveSettings(Group):
    name: str = Field("hydrotone", description="The stream's name in topics, the display and the store")
    publish: str = Field("tcp://127.0.0.1:5570", description="Where results are published")
    display: bool = Field(True, description="Serve the browser display")
    http: str = Field("127.0.0.1:8570", description="Where the display is served")
    token: str | None = Field(None, description="Secret that the display asks for; needed off this machine")
