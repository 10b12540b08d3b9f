"""The long lane: lines that drift slowly at most, however faint or crowded they are."""

from collections.abc import Iterator

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, RealArray
from hydrotone.algorithms.detect.evidence import Search
from hydrotone.algorithms.detect.lofar import LongSpectra
from hydrotone.algorithms.detect.long_line import SPENT_CELLS, LongLine, examine


class LongLane:
    """`false_lines` are those allowed in 1 Hz in one second."""

    def __init__(self, spectra: LongSpectra, false_lines: float, numbers: Iterator[int]) -> None:
        self._spectra, self._numbers = spectra, numbers
        self._search = Search(spectra, false_lines)
        self.lines: list[LongLine] = []

    def step(self, end_s: float) -> None:
        """Follow the known lines through the newest spectrum, and seek new ones in the rest of it."""
        spectra = self._spectra
        ratio, taken = spectra.ratio(), np.zeros(spectra.points, bool)
        known = self.lines if spectra.count > 1 else []  # a first spectrum replaces all that went before
        self.lines = []
        for line in known:  # the oldest first, so that it is the one that goes on when two meet
            if not (line.follow(ratio) and self._keep(line, taken, end_s)) and line.is_faint:
                self._search.expect(line.sure_place)
        for line in self._seek(ratio, taken):
            self._keep(line, taken, end_s)

    def _seek(self, ratio: RealArray, taken: BoolArray) -> Iterator[LongLine]:
        spectra = self._spectra
        tried, lobe, spent = set[int](), round(spectra.cell), round(SPENT_CELLS * spectra.whole_cell)
        places, slopes = self._search.add(ratio, taken)
        for proved, slope in zip(places.tolist(), slopes.tolist(), strict=True):
            if proved not in tried:
                tried.update(range(proved - lobe, proved + lobe + 1))
                peak = examine(spectra, proved, slope)
                if peak.is_judged:
                    self._search.spend(peak.place - spent, peak.place + spent)
                if peak.is_line and 0 <= peak.place < spectra.points:
                    yield LongLine(next(self._numbers), spectra, peak.place, slope, peak.height)

    def _keep(self, line: LongLine, taken: BoolArray, end_s: float) -> bool:
        """Measure a line and mark its points as `taken`, unless another has them or it has gone."""
        place = line.follower.place
        if taken[place] or not line.measure(end_s, self._spectra.amplitudes[:, place]):
            return False
        taken[max(line.shape.low, 0) : line.shape.high + 1] = True
        self.lines.append(line)
        return True
