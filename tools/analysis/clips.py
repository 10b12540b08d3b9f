"""The work of `hydrotone analyze --each`: every file is a run of its own, in one store."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from hydrotone.stream import offline
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.wording import printable
from hydrotone.stream.inputs.recordings.finding import find_audio
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages import pipeline
from hydrotone.stream.store.recorder import Recorder


class ClipSettings(Settings):
    """They are stored with the run, which is how the tables know its file."""

    file: str


class Clips:
    def __init__(self, settings: Settings) -> None:
        self.report = InputReport()
        self.paths = [file.path for file in find_audio(settings, self.report, apart=True)]
        self._settings = settings
        try:
            self._root = Path(os.path.commonpath([path.parent for path in self.paths]))
        except ValueError:
            raise UserError("the files lie on several drives: analyse them a drive at a time") from None

    def analyse(self, cores: int | None) -> Iterator[float]:
        """Yields 1 for each file. One that the settings do not suit is skipped, unless they suit none."""
        Recorder.check(self._settings, live=False)
        common = ClipSettings(**vars(self._settings), file="")
        done, fault = 0, ""
        for path in self.paths:
            # With its folders, which often are a data set's labels.
            file = printable(path.relative_to(self._root).as_posix())
            own = {"source": (str(path),), "name": file, "overwrite": self._settings.overwrite and not done}
            settings = common.model_copy(update=own | {"file": file})
            try:
                source = FileSource(settings)
                offline.check_input(source, settings)
                made = pipeline.process(source, settings, cores=cores)
            except UserError as error:
                self.report.skip(path, str(error))
                fault = fault or f"{file}: {error}"
            else:
                with closing(made), closing(offline.recorded(made, source, settings)) as messages:
                    for _ in messages:
                        pass
                self.report.include(source.report)
                done += 1
            yield 1
        if not done:
            raise UserError(f"no file could be analysed. {fault}")
