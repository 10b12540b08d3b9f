"""Raw samples that arrive in pieces of any length."""

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.wording import count_of
from hydrotone.stream.inputs.samples import A_LAW, MU_LAW, RAW_TYPES, decode, sample_bytes
from hydrotone.stream.settings import Settings

_TYPE_NAMES = {code: name for name, code in RAW_TYPES.items()} | {MU_LAW: "mu-law", A_LAW: "A-law"}


class PcmDecoder:
    """Turns interleaved bytes into samples by channels, and keeps a split frame for the next piece."""

    def __init__(self, rate: float, channels: int, code: str) -> None:
        """`code` is the type of a sample, as `decode` takes it."""
        self.rate, self.channels, self.code = rate, channels, code
        self.frame_bytes = channels * sample_bytes(code)
        self._rest = b""

    @classmethod
    def from_settings(cls, settings: Settings, what: str, usual_dtype: str) -> "PcmDecoder":
        if settings.rate is None:
            raise UserError(f"{what}: describe the raw samples with --rate, --input-channels and --dtype")
        return cls(settings.rate, settings.input_channels or 1, RAW_TYPES[settings.dtype or usual_dtype])

    def describe(self) -> str:
        dtype = _TYPE_NAMES.get(self.code, f"{8 * sample_bytes(self.code)}-bit samples")
        return f"{count_of(self.channels, 'channel')} of {dtype} at {self.rate:g} Hz"

    def decode(self, piece: bytes) -> RealArray:
        data = self._rest + piece
        whole = len(data) - len(data) % self.frame_bytes
        self._rest = data[whole:]
        return decode(data[:whole], self.code).reshape(-1, self.channels)

    def restart(self) -> None:
        self._rest = b""
