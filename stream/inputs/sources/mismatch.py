"""Raw samples that are not what the flags say: how to tell by their values, and what to tell the user."""

import numpy as np

from hydrotone.stream.inputs.samples import RAW_TYPES, decode, sample_bytes
from hydrotone.stream.inputs.sources.pace import SLOW_TOLERANCE, usual_rate
from hydrotone.stream.inputs.sources.pcm import PcmDecoder

PROBE_BYTES = 2048
_SANE = 1e-12, 1e12
_NEAR = 0.02


def wrong_type(probe: bytes, code: str) -> str | None:
    """The cure, if the bytes cannot be samples of this type.

    Integers read as floats are mostly huge, tiny or NaN. So if they read as sane floats, they are floats.
    """
    if len(probe) < PROBE_BYTES:
        return None
    if "f" not in code:
        # Up to full scale only: beyond it, a loud square wave of integers reads as sound floats too.
        name = next((name for name in ("float32", "float64") if _is_sound(probe, name, 1.0)), None)
        return name and f"its values look like floats, which need --dtype {name}"
    sizes = abs(decode(probe, code))
    huge, tiny = np.isfinite(sizes) & (sizes > _SANE[1]), (sizes > 0) & (sizes < _SANE[0])
    sane = (sizes >= _SANE[0]) & (sizes <= _SANE[1])
    if huge.any() and _is_sound(probe, "float64", _SANE[1]):
        return "its values look like doubles, which need --dtype float64"
    if huge.mean() > 0.2 or (tiny.mean() > 0.2 and not sane.any()):
        return "its values are absurd as floats. Integers need --dtype int16, or int24 or int32"
    return None


def wrong_pace(pace: float, pcm: PcmDecoder) -> str:
    """The likely causes of samples that come `pace` times as fast as they should."""
    text = f"its samples come at {pace:.2f} times the stated rate. It probably needs "
    if cures := _cures(pace, pcm, _NEAR):
        return text + cures
    text += _rate_flag(pace * pcm.rate)
    lag = SLOW_TOLERANCE / 2  # the middle of what a sender may lag by
    cures = _cures(pace / (1 - lag), pcm, lag)
    return f"{text} or, if its sender lags a little, {cures}" if cures else text


def _cures(pace: float, pcm: PcmDecoder, within: float) -> str:
    """The usual formats that would come at this pace, to within this share."""

    def fits(ratio: float) -> bool:
        return ratio != 1 and abs(ratio - pace) < within * pace

    channels = round(pace * pcm.channels)
    cures = [f"--input-channels {channels}"] if fits(channels / pcm.channels) else []
    for name, code in RAW_TYPES.items():
        if code[1] == pcm.code[1] and fits(sample_bytes(code) / sample_bytes(pcm.code)):
            cures.append(f"--dtype {name}")
    if (rate := usual_rate(pace * pcm.rate, within)) and fits(rate / pcm.rate):
        cures.append(f"--rate {rate:.10g}")
    elif cures:
        cures.append(_rate_flag(pace * pcm.rate))
    is_complex = pcm.code == RAW_TYPES["float32"] and fits(2)
    return ", or ".join(cures) + ". If they are GNU Radio's complex items, set the sink's type to float" * is_complex


def _rate_flag(measured: float) -> str:
    return f"--rate {float(f'{measured:.3g}'):.10g}"


def _is_sound(probe: bytes, dtype: str, loudest: float) -> bool:
    values = decode(probe, RAW_TYPES[dtype])
    heard = values[values != 0]
    sane = (abs(heard) > _SANE[0]) & (abs(heard) <= loudest)
    return bool(len(heard) > len(values) / 4 and sane.all() and 0.1 < (heard > 0).mean() < 0.9)
