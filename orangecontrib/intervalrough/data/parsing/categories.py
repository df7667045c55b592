"""Cleaning, normalization and encoding of category labels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from .grammar import STORED_NUMBER_MARKER
from .sets import format_set, parse_set
from .vocabulary import ASTERISK_CATEGORY_INDICATORS, MISSING_TOKENS, NA_CATEGORY_INDICATORS

_SECTION_NUMBER = re.compile(r"\d+(\.(0|[1-9]\d*))?")


def clean_labels(texts: Sequence[str] | np.ndarray, categories: Collection[str] = ()) -> np.ndarray:
    """Strip `texts`, and replace each missing-value token that is not in `categories` with ""."""
    codes, unique_texts = pd.factorize(np.asarray(texts, dtype=object))
    stripped_texts = [
        unicodedata.normalize("NFC", text.strip().rstrip(STORED_NUMBER_MARKER))
        for text in unique_texts
    ]
    valid_labels = set(categories)
    if not NA_CATEGORY_INDICATORS.isdisjoint(stripped_texts):
        valid_labels |= {"NA", "Na"}
    is_flag_column = not categories and set(stripped_texts) <= {"", "*"}
    if is_flag_column or not ASTERISK_CATEGORY_INDICATORS.isdisjoint(stripped_texts):
        valid_labels.add("*")
    labels = [
        "" if text.casefold() in MISSING_TOKENS and text not in valid_labels else text
        for text in stripped_texts
    ]
    return np.array(labels, dtype=object)[codes]


def normalize_sets(texts: np.ndarray, reference_sets: Collection[str] = ()) -> np.ndarray:
    """Return the canonical text of each set, with elements mapped to those of `reference_sets`."""
    reference_elements = sorted({element for text in reference_sets for element in parse_set(text)})
    canonical_texts = {}
    for text in set(texts.tolist()):
        elements = np.array(list(parse_set(text)), dtype=object)
        if reference_elements:
            elements = normalize_labels(elements, reference_elements)
        canonical_texts[text] = text and format_set(set(elements))
    return np.array([canonical_texts[text] for text in texts], dtype=object)


def compute_label_key(text: str) -> str | float:
    """Return a key that is equal for ``Red`` and ``red.``, and for ``01``, ``1`` and ``1.0``."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())
    return float(text.replace(",", ".")) if re.fullmatch(r"-?[0-9]+([.,][0-9]+)?", text) else text


def has_numeric_collisions(texts: Collection[str]) -> bool:
    """Return whether distinct section numbers, such as 1.1 and 1.10, are equal as floats."""
    if not all(_SECTION_NUMBER.fullmatch(text) for text in texts if text):
        return False
    decimals = [text.rstrip("0") for text in texts if "." in text]
    return len(set(decimals)) < len(decimals)


def normalize_labels(texts: np.ndarray, categories: Sequence[str]) -> np.ndarray:
    """Replace each text with the category that has the same label key, if exactly one has."""
    codes, unique_texts = pd.factorize(texts)
    if not (unseen_texts := set(unique_texts) - set(categories) - {""}):
        return texts
    categories_by_key = defaultdict(list)
    for category in categories:
        categories_by_key[compute_label_key(category)].append(category)
    candidates = {text: categories_by_key[compute_label_key(text)] for text in unseen_texts}
    labels = [
        candidates[text][0] if len(candidates.get(text, ())) == 1 else text for text in unique_texts
    ]
    return np.array(labels, dtype=object)[codes]


def encode_labels(texts: np.ndarray, categories: Sequence[str]) -> np.ndarray:
    """Return the index of each text in `categories` as a float, or NaN if it is absent."""
    codes = pd.Index(categories, dtype=object).get_indexer(texts)
    return np.where(codes < 0, np.nan, codes)


def list_unique_labels(texts: np.ndarray) -> tuple[str, ...]:
    """Return the distinct non-empty texts in natural sort order."""
    return tuple(sorted(sorted(set(texts.tolist()) - {""}), key=_compute_natural_sort_key))


def _compute_natural_sort_key(text: str) -> list[str | int]:
    # Orange's natural sort fails on digits such as ² and ①.
    return [int(part) if i % 2 else part for i, part in enumerate(re.split("([0-9]{1,99})", text))]
