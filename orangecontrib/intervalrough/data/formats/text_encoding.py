"""Decoding of a text file whose character encoding is unknown."""

from bs4 import UnicodeDammit

# cchardet reports these for Windows-1252 tables with few non-ASCII characters, such as °, µ or ë.
_EXCLUDED_ENCODINGS = [
    "big5",
    "ibm852",
    "ibm862",
    "ibm866",
    "iso-8859-10",
    "mac-centraleurope",
    "maccentraleurope",
]


def decode_text(content: bytes) -> str:
    """Decode `content` by its byte order mark, as UTF-8, or as cchardet detects."""
    decoded = UnicodeDammit(
        content, user_encodings=["utf-8"], exclude_encodings=_EXCLUDED_ENCODINGS
    )
    return decoded.unicode_markup or ""
