"""Telling formats apart by their content, and turning bytes into text."""

import codecs
import gzip
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from fourfold.errors import InputError, show
from fourfold.limits import MIB, check_inflated
from fourfold.readers.tables.columns import Asked
from fourfold.readers.tables.formats.blocks import as_cell
from fourfold.readers.tables.formats.columnar import ARROW_FILE, PARQUET, read_arrow, read_parquet
from fourfold.readers.tables.formats.conll import ends_in_tags, is_conll, read_conll
from fourfold.readers.tables.formats.delimited import read_delimited
from fourfold.readers.tables.formats.json_tables import parse_document, read_json
from fourfold.readers.tables.formats.unsupported import FORMATS, refuse_known
from fourfold.readers.tables.raw import RawTable, unreadable

# How files begin.
GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"
ARROW = (ARROW_FILE, b"\xff\xff\xff\xff")
BINARY_FORMATS = (ZIP, PARQUET, *ARROW)
JSON = re.compile(rb'\s*(\[\s*[{\[]|\{\s*["}])')
JSON_UNDER_A_LINE = re.compile(rb"(#|//|```)[^\n]*+\n" + JSON.pattern)

START_BYTES, SAMPLE_BYTES, SAMPLE_WORDS = 2**16, 4 * MIB, 5000
NON_ASCII_WORD = re.compile(rb'(?<!\w)\w*+[\x80-\xff][^\s,;"]*')
# What Excel, R and Windows tools write. Rarer encodings would only win wrongly on short files.
LIKELY_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1250", "cp1251", "cp1252", "mac-roman",
    "cp932", "shift_jis", "cp949", "gb18030", "big5",
)  # fmt: skip


@dataclass(frozen=True)
class FileContent:
    """A file unpacked, and if it is text, as UTF-8 whose lines all end in a line feed."""

    content: bytes
    is_text: bool = False
    guessed_encoding: str = ""
    document: object = None
    """Its value, if it is JSON but not JSON Lines."""
    parquet: Path | None = None
    """A Parquet file stays on its disk, so that only the columns asked for are read."""

    @property
    def is_json_lines(self) -> bool:
        return self.is_text and self.document is None and JSON.match(self.content) is not None


def option_of_format(file: BinaryIO) -> str:
    """The option that says how to read this file, if its format has one."""
    start = _start_of(file)
    if start.startswith(GZIP):
        with gzip.open(file) as stream:
            start = stream.read(START_BYTES)
    if start.startswith(ZIP):
        return "sheet"
    return "" if start.startswith(BINARY_FORMATS) else "encoding"


def open_content(file: BinaryIO, encoding: str, sheet: str) -> FileContent:
    check_inflated(file.seek(0, io.SEEK_END))
    if _start_of(file).startswith(GZIP):
        file = _inflated(file)
    start = _start_of(file)
    refuse_known(start)
    if sheet and not start.startswith(ZIP):
        raise InputError("conflicting_options", "applies only to xlsx.", "sheet")
    if start.startswith(BINARY_FORMATS):
        if encoding:
            raise InputError("conflicting_options", "applies only to text files.", "encoding")
        if start.startswith(PARQUET) and isinstance(file, io.BufferedReader):
            return FileContent(start, parquet=Path(file.name))
        return FileContent(file.read())

    text, guessed = _decode(file, encoding)
    if re.match(rb"\s*+\Z", text):
        raise unreadable("The file is empty.")
    return FileContent(text, True, guessed, parse_document(text) if JSON.match(text) else None)


def read_content(
    opened: FileContent, sheet: str, asked: Sequence[Asked], has_header: bool = True
) -> RawTable:
    """Hands the content to the reader of its format."""
    content = opened.content
    if opened.is_text:
        return _read_text(opened, asked, has_header)
    if content[: len(ZIP)] == ZIP:
        from fourfold.readers.tables.formats.xlsx import read_workbook

        return read_workbook(content, asked, sheet, has_header)
    if content[: len(PARQUET)] == PARQUET:
        return read_parquet(opened.parquet or content, asked)
    return read_arrow(content, asked)


def _read_text(opened: FileContent, asked: Sequence[Asked], has_header: bool) -> RawTable:
    guessed = opened.guessed_encoding
    try:
        if JSON.match(opened.content):
            raw = read_json(opened.content, opened.document, asked)
        elif is_conll(opened.content, asked):
            raw = read_conll(opened.content, asked, has_header)
        else:
            raw = read_delimited(opened.content, asked, has_header)
    except InputError as error:
        if error.code == "column_not_found" and JSON_UNDER_A_LINE.match(opened.content):
            message = "The JSON starts on line 2. Remove the comment or fence around it."
            raise unreadable(message) from None
        has_sequences = any(each.reading.has_sequences for each in asked)
        if ends_in_tags(opened.content) and not has_sequences:
            message = f'{error} If the file has a token per line (CoNLL), set "entities": true.'
            raise error.reworded(message, *error.path) from None
        if guessed and error.code == "column_not_found":
            message = f"{error} If letters look wrong, set encoding; the guess was {guessed}."
            raise error.reworded(message, *error.path) from None
        raise
    return replace(raw, guessed_encoding=guessed)


def _start_of(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(START_BYTES)
    file.seek(0)
    return start


def _inflated(packed: BinaryIO) -> BinaryIO:
    content = io.BytesIO()
    with gzip.open(packed) as stream:
        while content.write(stream.read(MIB)):
            check_inflated(content.tell())
    # One that is made from bytes gives them back without a copy.
    return io.BytesIO(content.getvalue())


def _guess_encoding(file: BinaryIO) -> str:
    """From the first block that is not plain ASCII."""
    blocks = iter(partial(file.read, SAMPLE_BYTES), b"")
    sample = next(filterfalse(bytes.isascii, blocks), None) or _start_of(file)
    if b"\0" not in sample:
        with suppress(UnicodeDecodeError):
            # A block may end in the middle of a character, unless it is the file's last.
            is_last = len(sample) < SAMPLE_BYTES
            codecs.getincrementaldecoder("utf-8")().decode(sample, final=is_last)
            return "utf-8"
        # chardet reads only the start, and is misled by numbers and repeated labels.
        words = islice(NON_ASCII_WORD.finditer(sample), SAMPLE_WORDS)
        sample = b" ".join(dict.fromkeys(word[0] for word in words))
    import chardet

    # Not detect(include_encodings=...), which needs chardet 7: lm-eval requires an older one.
    for guess in chardet.detect_all(sample, ignore_threshold=True):
        with suppress(LookupError):
            if (name := codecs.lookup(guess["encoding"] or "").name) in LIKELY_ENCODINGS:
                return name
    if b"\0" in sample:
        raise unreadable(f"The file holds binary data, and is not {FORMATS}.")
    return "utf-8"


def _is_ready(text: bytes) -> bool:
    """Whether `_as_utf8` would only copy it. A NUL may be half a character of UTF-16."""
    if text[-1:] != b"\n" or text[:3] == codecs.BOM_UTF8:
        return False
    if text.find(b"\r") >= 0 or text.find(b"\0") >= 0:
        return False
    try:
        as_cell(text, pa.large_string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _as_utf8(file: BinaryIO, encoding: str) -> bytes:
    """A piece at a time, so that a large file is in memory only once."""
    file.seek(0)
    text = io.BytesIO()
    with io.TextIOWrapper(file, encoding) as lines:
        last = piece = lines.read(MIB).removeprefix("\ufeff")
        while piece:
            text.write(piece.encode())
            last, piece = piece, lines.read(MIB)
    if not last.endswith("\n"):
        text.write(b"\n")
    return text.getvalue()


def _decode(file: BinaryIO, given: str) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding if it is a guess."""
    if not given:
        if _is_ready(text := file.read()):
            return text, ""
        del text
        file.seek(0)
    encoding = given or _guess_encoding(file)
    with suppress(LookupError, ValueError):
        # These two are for host names, and take quadratic time.
        if (name := codecs.lookup(encoding).name) not in ("idna", "punycode"):
            is_sure = given or name.startswith(("utf", "ascii"))
            return _as_utf8(file, name), "" if is_sure else name
    raise InputError(
        "invalid_value",
        f"The file cannot be read as {show(encoding)} text. If it is CSV, TSV or JSON, set "
        "encoding, or save it all as UTF-8. The other formats are Parquet, Arrow and xlsx.",
        "encoding",
    )
