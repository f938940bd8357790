"""Hashing in compiled searches."""

from estelle.jit import helper, wrapped


@helper
def mixed(one: int, other: int) -> int:
    """The shifts must bring in zeros. With the sign, a number and its negative would mix almost alike."""
    bits = one * 0x5851F42D4C957F2D
    bits = wrapped(((bits ^ bits >> 32 & 0xFFFFFFFF) + other) * 0x2545F4914F6CDD1D)
    return bits ^ bits >> 29 & 0x7FFFFFFFF
