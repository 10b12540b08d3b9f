"""The stages, and all that a stage of another package needs. See docs/stages.md."""

from hydrotone.stream.core.kind import Gram, Kind, Shape, Table
from hydrotone.stream.core.message import Message
from hydrotone.stream.stages.base import Stage, StageSpec

__all__ = ["Gram", "Kind", "Message", "Shape", "Stage", "StageSpec", "Table"]
