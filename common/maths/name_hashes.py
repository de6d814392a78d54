"""What Blender derives from an object's name."""

import colorsys

_MASK = 0xFFFFFFFF
_MURMUR = 0x5BD1E995


def random(name: str) -> float:
    """The Object Info node's Random."""
    key = 0
    for byte in name.encode(errors="surrogateescape"):
        key = key * 37 + byte & _MASK
    return _lookup3(key) / _MASK


def colour(name: str, library_path: str | None = None) -> tuple[float, float, float]:
    """The colour that Solid shading's Random mode gives an object."""
    key = _murmur2(f"OB{name}")
    if library_path is not None:
        key = (key * 13 ^ _murmur2(library_path)) & _MASK
    return colorsys.hsv_to_rgb(_lookup3(key) / _MASK, 0.5, 0.8)


def _murmur2(text: str) -> int:
    data = text.encode(errors="surrogateescape") + b"\0"
    state = len(data)
    whole = len(data) // 4 * 4
    for start in range(0, whole, 4):
        word = int.from_bytes(data[start : start + 4], "little") * _MURMUR & _MASK
        state = (state * _MURMUR ^ (word ^ word >> 24) * _MURMUR) & _MASK
    if tail := data[whole:]:
        state = (state ^ int.from_bytes(tail, "little")) * _MURMUR & _MASK
    state = (state ^ state >> 13) * _MURMUR & _MASK
    return state ^ state >> 15


def _lookup3(key: int) -> int:
    """The last mix of Jenkins's hash, of the pair (key, 0)."""
    start = 0xDEADBEEF + (2 << 2) + 13
    words = [start + key & _MASK, start, start]
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        target, source = (step + 2) % 3, words[(step + 1) % 3]
        rotated = source << bits | source >> 32 - bits
        words[target] = (words[target] ^ source) - rotated & _MASK
    return words[2]
