"""Population count, with a fallback for NumPy 1.26 (standalone Orange 3.39), which lacks it."""

from collections.abc import Callable

import numpy as np


def count_bits_swar(words: np.ndarray) -> np.ndarray:
    """Return the number of set bits of each unsigned integer, as uint8, by the SWAR method."""
    word_type = words.dtype.type
    all_ones = int(np.iinfo(word_type).max)
    # Partial sums over 2 bits (mask 0x55...), 4 bits (0x33...) and 8 bits (0x0F...).
    counts = words - ((words >> word_type(1)) & word_type(all_ones // 3))
    two_bit_mask = word_type(all_ones // 5)
    counts = (counts & two_bit_mask) + ((counts >> word_type(2)) & two_bit_mask)
    counts += counts >> word_type(4)
    counts &= word_type(all_ones // 17)
    counts *= word_type(all_ones // 255)  # 0x01... sums all bytes into the highest one
    return (counts >> word_type(8 * words.itemsize - 8)).astype(np.uint8)


count_bits: Callable[[np.ndarray], np.ndarray] = getattr(np, "bitwise_count", count_bits_swar)
