"""The grammar of delimited text, for what Arrow's parser lets pass or cannot place on a line."""

import csv
import io
import re
from contextlib import suppress

import numpy as np

from fourfold.readers.json_text import count_byte
from fourfold.readers.tables.formats.blocks import block_end, has_match
from fourfold.readers.threads import in_threads


def repeated(pattern: bytes, times: bytes = b"*") -> bytes:
    """A repeat that never backtracks, and so takes no memory however many rows it spans.

    The last, failing branch is for Python before 3.11.5, which otherwise keeps a partial match.
    """
    return rb"(?:%b|(?!))%b+" % (pattern, times)


QUOTED = rb'"[^"]*+%b"' % repeated(rb'""[^"]*+')
# From inside a quoted cell to the end of its row.
REST_OF_ROW = re.compile(rb'[^"]*+"%b\n' % repeated(rb'[^"\n]++|"[^"]*+"'))


class Dialect:
    def __init__(self, separator: str) -> None:
        self.separator = separator
        delimiter = re.escape(separator.encode())
        cell_start, cell_end = rb"(?<![^%b\n])" % delimiter, rb"(?![^%b\n])" % delimiter
        pad = b" " if separator == "\t" else rb"[ \t]"
        blank = rb'[ \t%b]|\xc2\xa0|""(?!")' % delimiter

        self._cell = rb"(?:%b|[^%b\n]*+)" % (QUOTED, delimiter)
        self._next_cell = delimiter + self._cell
        self._blanks = repeated(repeated(blank) + rb"\n")
        self._blank_rows = re.compile(rb"\n%b(\n)%b" % (repeated(blank, b"+"), self._blanks))
        self._padded = re.compile(rb"%b%b*+(%b)%b*+" % (cell_start, pad, QUOTED, pad))
        # It starts with the quote, so that a search skips quickly from one to the next.
        self._any_padding = re.compile(
            rb'"(?:(?<=%b")(?<![^ \t%b\n].")|%b++%b)' % (pad, delimiter, pad, cell_end)
        )
        self._maybe_blank_row = rb'\n[ \t"\xc2\xa0%b]+\n' % delimiter
        standard_cell = rb'(?:"(?:[^"]|"")*"|[^"%b\n]*)' % delimiter
        self._standard_rows = rb"\A(?:%b[%b\n])*\z" % (standard_cell, delimiter)
        # A quote in the middle of a cell, as in 5" disk, is only a character.
        self._closed_quotes = re.compile(
            repeated(rb'[^"]++|%b%b%b|(?<=[^%b\n])"' % (cell_start, QUOTED, cell_end, delimiter))
        )

    def row_blocks(self, text: bytes) -> list[memoryview] | None:
        """Blocks of whole rows, or None unless every quote stands where RFC 4180 puts it.

        A block after the first starts with the line feed before its first row.
        """
        has_quotes = text.find(b'"') >= 0
        view, blocks, start = memoryview(text), [], 0
        while start < len(text):
            end = block_end(text, start)
            if has_quotes and count_byte(view[start:end], b'"') % 2:
                if not (rest := REST_OF_ROW.match(text, end)):
                    return None
                end = rest.end()
            blocks.append(view[max(start - 1, 0) : end])
            start = end
        if has_quotes and not all(in_threads(self._is_standard, blocks)):
            return None
        return blocks

    def _is_standard(self, block: memoryview) -> bool:
        return has_match(block, self._standard_rows)

    def unpadded(self, text: bytes) -> bytes:
        """Arrow would keep the quotes of a cell that has spaces around them."""
        if not self._any_padding.search(text):
            return text
        return _reduced(self._padded, memoryview(text))

    def without_blank_rows(self, block: memoryview) -> bytes | memoryview:
        if not has_match(block, self._maybe_blank_row):
            return block
        return _reduced(self._blank_rows, block)

    def open_quote(self, text: bytes) -> int | None:
        """Where a quote opens that Arrow would let swallow the rows after it."""
        closed = self._closed_quotes.match(text)
        return closed.end() if closed and closed.end() < len(text) else None

    def stray_quote(self, text: bytes, width: int) -> int | None:
        """In a TSV written without quoting, two stray quotes would hide the rows between them."""
        if self.separator != "\t" or text.find(b'"') < 0:
            return None
        if not has_match(text, rb'[\t\n]"[^"\n]*\n'):
            # No cell runs over the end of its line, which spares the slow search below.
            return None
        whole_row = rb"\n(?=(?:[^\t\n]*+\t){%d}[^\t\n]*+\n)" % (width - 1)
        stray = re.search(whole_row + rb'(?:[^\t\n]*+\t)*?"(?=[^"]*\t)[^"\n]*+\n', text)
        return stray.end() - 1 if stray else None

    def cells(self, text: bytes, start: int) -> list[str]:
        """The cells of the one row that starts there, if it is well formed."""
        file = io.BytesIO(text)
        file.seek(start)
        lines = (line.decode(errors="ignore") for line in iter(lambda: file.readline(2**20), b""))
        with suppress(csv.Error):
            cells = next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True), [])
            row = text[start : file.tell()]
            if row.count(b"\n") == 1 or self.open_quote(self.unpadded(row)) is None:
                return cells
        return []

    def after_rows(self, text: bytes | memoryview, start: int, rows: int) -> int:
        """Where the next row starts after so many, blank ones aside."""
        return self._skip(text, start, b"{%d}" % rows, b"*")

    def first_ragged_row(self, text: bytes, start: int, width: int) -> int:
        return self._skip(text, start, b"*", b"{%d}" % (width - 1))

    def _skip(self, text: bytes | memoryview, start: int, rows: bytes, further_cells: bytes) -> int:
        row = self._blanks + self._cell + repeated(self._next_cell, further_cells) + rb"\n"
        match = re.compile(repeated(row, rows) + self._blanks).match(text, start)
        return match.end() if match else len(text)


def _reduced(pattern: re.Pattern[bytes], text: memoryview) -> bytes:
    """Each match cut down to its first group. `re.sub` would hold 200 bytes for every match."""
    result, end = io.BytesIO(), 0
    for match in pattern.finditer(text):
        result.write(text[end : match.start()])
        result.write(match[1])
        end = match.end()
    result.write(text[end:])
    return result.getvalue()


def with_spaces_as_tabs(text: bytes) -> bytes:
    """Each run of spaces between cells as one tab. np.savetxt puts # before its header."""
    codes = np.frombuffer(text, np.uint8)
    is_gap = (codes == ord(" ")) & ~np.logical_xor.accumulate(codes == ord('"'))
    is_further_gap = is_gap & np.roll(is_gap, 1)
    tabbed: bytes = np.where(is_gap, np.uint8(ord("\t")), codes)[~is_further_gap].tobytes()
    tabbed = tabbed.replace(b"\t\n", b"\n").replace(b"\n\t", b"\n")
    return tabbed.removeprefix(b"#\t").removeprefix(b"\t")
