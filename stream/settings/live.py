"""Settings of the live nodes."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from hydrotone.stream.core.endpoints import DEFAULT_ENDPOINT, checked_endpoint, split_endpoint
from hydrotone.stream.settings.base import Group


class LiveSettings(Group):
    name: str = Field("hydrotone", description="The stream's name in topics, the display and the store")
    speed: float | Literal["max"] = Field(
        1.0, description="Pace of a replay, or of a TCP feed: times real time, or max"
    )
    loop: bool = Field(False, description="Replay the files again and again")
    wait_for: int = Field(0, ge=0, description="Start a replay once this many outside subscribers have joined")
    publish: str = Field(DEFAULT_ENDPOINT, description="Where results are published")
    display: bool = Field(True, description="Serve the browser display")
    http: str = Field("127.0.0.1:8570", description="Where the display is served")
    token: str | None = Field(None, description="Secret that the display asks for; needed off this machine")
    keys: Path | None = Field(None, description="Folder made by `hydrotone keys`; needed to publish off this machine")
    metrics: str | None = Field(None, description="HOST:PORT at which to serve /metrics and /health")
    on_event: str | None = Field(
        None, description="Program to start for each vessel event and outage; it gets the event as JSON on its input"
    )
    links: dict[str, str] | None = Field(
        None, description="For `node`: where each node listens, as in bus=tcp://10.0.0.1:5571,tonals=..."
    )

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", name):
            raise ValueError("use up to 64 letters, digits, spaces, dots and dashes, such as north-buoy")
        return name

    @field_validator("speed", mode="before")
    @classmethod
    def _check_speed(cls, speed: Any) -> Any:
        text = str(speed).strip().lower()
        if text == "max":
            return text
        if not re.fullmatch(r"\d*\.?\d+x?", text) or float(text.rstrip("x")) == 0:
            raise ValueError("give a number above 0, or max")
        return float(text.rstrip("x"))

    @field_validator("publish")
    @classmethod
    def _check_publish(cls, endpoint: str) -> str:
        return checked_endpoint(endpoint)

    @field_validator("metrics")
    @classmethod
    def _check_metrics(cls, address: str | None) -> str | None:
        if address is not None:
            split_endpoint(address)
        return address

    @field_validator("links", mode="before")
    @classmethod
    def _split_links(cls, links: Any) -> Any:
        return dict(part.strip().partition("=")[::2] for part in links.split(",")) if isinstance(links, str) else links

    @field_validator("links")
    @classmethod
    def _check_links(cls, links: dict[str, str] | None) -> dict[str, str] | None:
        if links and not all(links.values()):
            raise ValueError("write NODE=ENDPOINT, as in bus=tcp://10.0.0.1:5571")
        return links and {node: checked_endpoint(endpoint) for node, endpoint in links.items()}
