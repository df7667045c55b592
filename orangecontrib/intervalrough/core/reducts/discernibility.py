"""The discernibility matrix, reduced to its distinct minimal entries by the absorption law.

An array of attribute sets is uint8 of shape (set_count, byte_count). Its bits are packed
little-endian, and padded to whole 64-bit words.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import IntervalDataError
from ..neighborhoods.bitsets import count_words
from ..neighborhoods.popcount import count_bits
from ..neighborhoods.sparse_pairs import PairComparator
from ..parallel import split_into_slices
from ..progress import iter_with_progress, report_progress
from .subset_evaluation import SubsetEvaluator

# The rows, and the pairs times attributes, that are processed at once. They bound the memory.
_BATCH_ROW_COUNT = 1024
_BATCH_CELL_COUNT = 1 << 22
# New sets are buffered up to this size, because absorption is slow in small batches.
_BUFFER_BYTES = 1 << 22
# More than 64 MB of minimal sets could not be searched in a useful time.
_MAX_BYTES = 1 << 26
# Words that are intersected at once: few enough for the CPU cache.
_BATCH_WORD_COUNT = 1 << 15
# Python's overhead for one array operation, in word operations.
_CALL_OVERHEAD = 2000
# Word operations for one round of absorption. Supersets that remain only slow the enumeration.
_ABSORPTION_OPERATION_BUDGET = 1_000_000_000


def compute_discernibility_sets(evaluator: SubsetEvaluator, core: Sequence[int]) -> np.ndarray:
    """Return the sets of attributes that discern each required pair which `core` does not.

    The sets are packed, distinct and sorted by size.
    """
    byte_count = 8 * count_words(len(evaluator.attribute_names))
    # The first batch holds the result of the last absorption.
    batches, buffered_bytes = [np.zeros((0, byte_count), dtype=np.uint8)], 0
    for sets in _iter_discernibility_sets(evaluator, core, byte_count):
        batches.append(sets)
        buffered_bytes += sets.nbytes
        if buffered_bytes > max(_BUFFER_BYTES, batches[0].nbytes):
            batches, buffered_bytes = [_remove_supersets(np.concatenate(batches))], 0
            if batches[0].nbytes > _MAX_BYTES:
                raise IntervalDataError(
                    f"The rows differ in more than {_MAX_BYTES // byte_count:,} ways, which is too "
                    "many to list all reducts from.",
                    "fewer rows",
                )
    return _remove_supersets(np.concatenate(batches))


def _iter_discernibility_sets(
    evaluator: SubsetEvaluator, core: Sequence[int], byte_count: int
) -> Iterator[np.ndarray]:
    """Yield batches of the non-empty entries of the discernibility matrix."""
    pairs = evaluator.build_row_pairs(core)
    comparator = PairComparator(evaluator.relation, np.array(evaluator.all_attributes))
    attribute_count, bit_count = len(evaluator.attribute_names), 8 * byte_count
    for row_batch in iter_with_progress(split_into_slices(len(pairs.rows), _BATCH_ROW_COUNT)):
        rows = pairs.rows[row_batch]
        for positions, columns in pairs.iter_pairs(rows):
            for pair_batch in split_into_slices(len(columns), _BATCH_CELL_COUNT // bit_count):
                report_progress()
                i, j = rows[positions[pair_batch]], columns[pair_batch]
                is_required = evaluator.criterion.must_discern(i, j)
                is_discerned = np.zeros((is_required.sum(), bit_count), dtype=bool)
                is_discerned[:, :attribute_count] = ~comparator.are_related(
                    i[is_required], j[is_required]
                )
                sets = np.packbits(is_discerned, bitorder="little").reshape(-1, byte_count)
                yield sets[sets.view(np.uint64).any(axis=1)]


def transpose_bitsets(sets: np.ndarray) -> np.ndarray:
    """Return for each attribute the (word_count,) uint64 bitset of the sets that contain it."""
    transposed = np.zeros((8 * sets.shape[1], 8 * count_words(len(sets))), dtype=np.uint8)
    for byte_index in range(sets.shape[1]):
        report_progress()
        bits = sets[:, byte_index] & (1 << np.arange(8, dtype=np.uint8))[:, None]
        packed = np.packbits(bits, axis=1, bitorder="little")
        transposed[8 * byte_index : 8 * byte_index + 8, : packed.shape[1]] = packed
    return transposed.view(np.uint64)


def _compute_set_sizes(sets: np.ndarray) -> np.ndarray:
    return count_bits(sets.view(np.uint64)).sum(axis=1, dtype=np.int16)


def _deduplicate_and_sort_by_size(sets: np.ndarray) -> np.ndarray:
    byte_count = sets.shape[1]
    keys = np.sort(sets.view(np.uint64 if byte_count == 8 else f"V{byte_count}").ravel())
    is_first = np.ones(len(keys), dtype=bool)
    is_first[1:] = keys[1:] != keys[:-1]
    sets = keys[is_first].view(np.uint8).reshape(-1, byte_count)
    return sets[_compute_set_sizes(sets).argsort(kind="stable")]


def _remove_supersets(sets: np.ndarray) -> np.ndarray:
    """Apply the absorption law, as far as `_ABSORPTION_OPERATION_BUDGET` allows.

    The smallest remaining sets are minimal. Each round keeps them and drops their supersets.
    """
    sets = _deduplicate_and_sort_by_size(sets)
    minimal_sets, operation_count = [], 0
    while len(sets) and operation_count < _ABSORPTION_OPERATION_BUDGET:
        sizes = _compute_set_sizes(sets)
        smallest_sets, sets = np.split(sets, [np.searchsorted(sizes, sizes[0], side="right")])
        minimal_sets.append(smallest_sets)
        sets_by_attribute = transpose_bitsets(sets)
        operation_count += 32 * sets_by_attribute.size
        absorbed = np.zeros(sets_by_attribute.shape[1], dtype=np.uint64)
        max_batch_size = _BATCH_WORD_COUNT // max(1, len(absorbed))
        for batch in split_into_slices(len(smallest_sets), max_batch_size):
            report_progress()
            bits = np.unpackbits(smallest_sets[batch], axis=1, bitorder="little")
            first_attributes, *other_attributes = np.nonzero(bits)[1].reshape(len(bits), -1).T
            supersets = sets_by_attribute[first_attributes]
            for attributes in other_attributes:
                supersets &= sets_by_attribute[attributes]
            absorbed |= np.bitwise_or.reduce(supersets, axis=0)
            operation_count += (supersets.size + _CALL_OVERHEAD) * int(sizes[0])
            if operation_count > _ABSORPTION_OPERATION_BUDGET:
                break
        sets = sets[np.unpackbits(absorbed.view(np.uint8), count=len(sets), bitorder="little") == 0]
    return np.concatenate([*minimal_sets, sets])
