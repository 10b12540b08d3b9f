"""The sources round an array: where they are, and how loud."""

import math
from dataclasses import astuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.beams import record as records
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.sources import Contact, Source, SourceTracker
from hydrotone.algorithms.beams.survey import Sighting
from hydrotone.algorithms.bearings import Beamformer, is_hum
from hydrotone.algorithms.bearings.aperture import toward
from hydrotone.algorithms.detect.measurement import Measurement

_HALF_POWER_RAD = 0.83  # rms phase across the array
_FINEST = 0.1  # of a beam's half width: no bearing is trusted further
_SURE_DEG = 5.0  # of error
_SHADOWED_DB = 3.0  # a beam with this much noise, but no peak, holds the spread paths of another source
_PEAK_ERROR_DB = 0.3  # a peak this high is uncertain by a half width


class Lookout:
    def __init__(self, field: Field, former: Beamformer, tracker: SourceTracker) -> None:
        self._field, self._former, self._tracker = field, former, tracker
        self._powers: dict[int, float] = {}
        self._levels: dict[int, records.Level] = {}

    def look(self, time_s: float, step_s: float, record: records.Record, lines: list[Measurement]) -> list[Sighting]:
        field, former = self._field, self._former
        former.remember_db(record.broadband_db)
        middle_hz = float(np.median(field.hz(field.modes.centres[record.blocks])))
        peaks = [
            self._contact(former.first_deg + former.step_deg * place, middle_hz, _PEAK_ERROR_DB / height_db, height_db)
            for place, height_db in records.peaks(field, former, record)
        ]
        lines = [line for line in lines if not is_hum(line.frequency_hz, line.amplitudes, field.good)]
        if lines:  # it remembers this pattern too, which chooses among the lines' aliases
            former.narrowband([line.frequency_hz for line in lines], [line.amplitudes for line in lines], field.good)
        louder = [self._slowness(peak.angle_deg, None) for peak in peaks]
        contacts = {line.path: contact for line in lines if (contact := self._of_line(line, record, louder))}
        sources, owners = self._tracker.update(time_s, step_s, peaks, contacts), self._tracker.owners
        sightings: list[Sighting] = []
        for source in sorted(sources, key=lambda each: -each.height_db):
            own = [line for line in lines if owners.get(line.path) is source]
            sightings.append(self._sighting(time_s, source, record, own, sightings))
        self._powers = {each.number: each.power for each in sightings}
        self._levels = {each.number: self._levels[each.number] for each in sightings}
        return sorted(sightings, key=lambda each: each.number)

    def _of_line(self, line: Measurement, record: records.Record, louder: list[RealArray]) -> Contact | None:
        former, pattern_db = self._former, record.broadband_db
        bearing_deg, elevation_deg, ambiguity = astuple(
            former.locate(line.frequency_hz, line.amplitudes, self._field.good)
        )
        angle_deg, other_deg = (bearing_deg, elevation_deg) if former.axis == "bearing" else (elevation_deg, None)
        if angle_deg is None:
            return None
        height_db = float(pattern_db[round((angle_deg - former.first_deg) / former.step_deg) % len(pattern_db)])
        error = 1 / math.sqrt((line.beam_snr or line.snr) * line.span_s)
        contact = self._contact(angle_deg, line.frequency_hz, error, height_db)
        is_sure = bool(line.arrival and line.arrival.is_plane) and ambiguity != "aliased"
        is_sure &= contact.error_deg < _SURE_DEG
        may_start = is_sure and line.path not in self._tracker.owners
        if may_start and louder:  # a ship's line may come only by a steep path, while its direct one has faded
            beam = self._field, record, self._slowness(angle_deg, other_deg), louder
            level = records.measure_source(*beam)
            may_start = bool(level and level.snr_db < _SHADOWED_DB) and records.is_own(*beam)
        return contact._replace(other_deg=other_deg, is_sure=is_sure, may_start=may_start)

    def _contact(self, angle_deg: float, frequency_hz: float, error: float, height_db: float) -> Contact:
        """`error` is in half widths of the beam."""
        phases = frequency_hz * self._field.offsets
        across, along = (float(np.std(phases @ self._slowness(angle_deg + turn, None))) + 1e-9 for turn in (90, 0))
        # At the end of a line array the phases change only with the square of the angle.
        half_width_deg = math.degrees(min(_HALF_POWER_RAD / across, math.sqrt(2 * _HALF_POWER_RAD / along), math.pi))
        return Contact(angle_deg, half_width_deg, half_width_deg * max(error, _FINEST), height_db)

    def _sighting(
        self, time_s: float, source: Source, record: records.Record, lines: list[Measurement], louder: list[Sighting]
    ) -> Sighting:
        """One that is hidden keeps the level that it last had alone."""
        angle_deg, number = source.course.at(time_s), source.number
        slowness, level = self._slowness(angle_deg, source.other_deg), None
        if not source.is_hidden:
            others = [each.slowness for each in louder if each.is_broadband]
            level = records.measure_source(self._field, record, slowness, others)
        self._levels[number] = snr_db, noise = level or self._levels.get(number, records.Level(0.0, 0.0))
        power = noise * source.is_broadband + sum(line.power for line in lines) or self._powers.get(number, 0.0)
        is_level = self._former.axis == "bearing"
        bearing, elevation = (angle_deg % 360, source.other_deg) if is_level else (None, min(max(angle_deg, -90), 90))
        is_hidden = source.is_hidden or not level
        return Sighting(number, bearing, elevation, slowness, snr_db, power, lines, source.is_broadband, is_hidden)

    def _slowness(self, angle_deg: float, elevation_deg: float | None) -> RealArray:
        if self._former.axis == "bearing":
            return toward(angle_deg, elevation_deg or 0.0)
        return toward(self._field.aperture.broadside_deg, angle_deg)
