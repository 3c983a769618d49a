"""The floating-point types that CUDA has and NumPy lacks."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class NarrowFloat:
    name: str  # In PyTorch and in DLPack.
    size_bytes: int
    fraction_bits: int
    largest: float

    def pack(self, value: float) -> bytes:
        """Rounds to the nearest. Raises OverflowError for what is too large, or not a number."""
        if not abs(value) <= self.largest:
            raise OverflowError
        magnitude_bits = 8 * self.size_bytes - 1
        bias = (1 << (magnitude_bits - self.fraction_bits - 1)) - 1
        exponent = max(math.frexp(value)[1] - 1, 1 - bias) if value else 1 - bias
        steps = round(math.ldexp(abs(value), self.fraction_bits - exponent))
        bits = ((exponent + bias - 1) << self.fraction_bits) + steps
        sign = int(math.copysign(1, value) < 0)
        return (sign << magnitude_bits | bits).to_bytes(self.size_bytes, "little")


# By their names in a manifest.
NARROW_FLOATS = {
    "bfloat16": NarrowFloat("bfloat16", 2, 7, float.fromhex("0x1.FEp127")),
    "float8_e4m3": NarrowFloat("float8_e4m3fn", 1, 3, 448),
    "float8_e5m2": NarrowFloat("float8_e5m2", 1, 2, 57344),
}
