"""Decompression of input files, and rejection of known unsupported formats."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from ...core.errors import IntervalDataError
from ...core.messages import format_names

MAX_UNPACKED_BYTES = 2_000_000_000
_STREAM_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DECOMPRESSION_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
)
# Directories, and the metadata files of macOS and Windows.
_IGNORED_ZIP_ENTRY = re.compile(
    r"/$|(?:^|/)(?:__MACOSX/|\.DS_Store$|\._|Thumbs\.db$|desktop\.ini$)"
)
_UNSUPPORTED_FORMAT_HINTS = {
    ".sds": "a SODAS .sds file. Export it from SODAS as XML",
    ".ods": "an OpenDocument spreadsheet. Save it as .xlsx",
    ".xlsb": "a binary Excel workbook. Save it as .xlsx",
    **dict.fromkeys((".rda", ".rds", ".rdata"), "R's own format. Save it from R as CSV"),
    **dict.fromkeys((".7z", ".rar", ".tar", ".tgz", ".zst"), "an archive. Unpack it first"),
    ".parquet": "a Parquet file. Save it as CSV",
}


def read_decompressed_bytes(path: Path) -> tuple[bytes, str]:
    """Return the decompressed content of a file, and the lowercase suffix of that content."""
    suffix = path.suffix.lower()
    if suffix not in (*_STREAM_OPENERS, ".zip"):
        content = path.read_bytes()
    else:
        with path.open("rb") as file:
            try:
                content, inner_name = _decompress_file(file, path)
            except _DECOMPRESSION_ERRORS:
                raise IntervalDataError(f"It is not a {suffix} file, or it is cut short.") from None
        suffix = Path(inner_name).suffix.lower()
        if len(content) > MAX_UNPACKED_BYTES:
            raise IntervalDataError(f"It unpacks to more than {MAX_UNPACKED_BYTES:,} bytes.")
    if suffix in _UNSUPPORTED_FORMAT_HINTS:
        raise IntervalDataError(f"It is {_UNSUPPORTED_FORMAT_HINTS[suffix]}.")
    return content, suffix


def _decompress_file(file: BinaryIO, path: Path) -> tuple[bytes, str]:
    """Return at most `MAX_UNPACKED_BYTES` + 1 bytes of the inner file, and its name."""
    if open_stream := _STREAM_OPENERS.get(path.suffix.lower()):
        return open_stream(file).read(MAX_UNPACKED_BYTES + 1), path.stem
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not _IGNORED_ZIP_ENTRY.search(name)]
    if len(names) != 1:
        raise IntervalDataError(
            f"It is a ZIP archive of {format_names(names) or 'nothing'}. Unpack it."
        )
    return archive.open(names[0]).read(MAX_UNPACKED_BYTES + 1), names[0]
