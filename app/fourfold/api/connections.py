"""uvicorn's HTTP connection, with limits on clients that dawdle and with h2c offers declined."""

import asyncio
from typing import Any, ClassVar

import httptools
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

LONGEST_HEAD = 2**16
# A reply holds memory until it is read, so its reader must be on course to finish in this time.
LONGEST_READ_SECONDS = 600


class Connection(HttpToolsProtocol):
    patience: ClassVar[float]
    is_mid_request = False
    head_bytes = 0
    reading: asyncio.TimerHandle | None = None
    writing: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._time_the_client()

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self.reading, self.writing, self.timeout_keep_alive_task)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self.head_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
            return
        if self.head_bytes > LONGEST_HEAD:
            self.send_400_response("The headers are too long.")
        else:
            self._time_the_client()

    def _parse(self, data: bytes) -> None:
        while True:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as offer:
                # Java and `curl --http2` offer h2c, and the parser then skips the body.
                data = self._head_without_upgrade() + data[offer.args[0] :]
                self.parser = httptools.HttpRequestParser(self)

    def _head_without_upgrade(self) -> bytes:
        method, version = self.parser.get_method(), self.parser.get_http_version()
        if method == b"CONNECT":
            raise httptools.HttpParserError
        lines = [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        start = b"%b %b HTTP/%b" % (method, self.url, version.encode())
        return b"\r\n".join([start, *lines, b"", b""])

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.is_mid_request = True

    def on_headers_complete(self) -> None:
        self.head_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self.head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()
            self.is_mid_request = False

    def _time_the_client(self) -> None:
        """While the application has the request, it does the timing."""
        is_answering = self.cycle and not self.cycle.response_complete
        if self.is_mid_request and not is_answering:
            self.reading = self.reading or self.loop.call_later(self.patience, self.transport.close)
            return
        _cancel(self.reading)
        self.reading = None
        if not is_answering:
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def pause_writing(self) -> None:
        super().pause_writing()
        unread = self.transport.get_write_buffer_size()
        self._expect_reading(unread, unread * self.patience / LONGEST_READ_SECONDS)

    def resume_writing(self) -> None:
        super().resume_writing()
        _cancel(self.writing)

    def _expect_reading(self, unread: int, step: float) -> None:
        def check() -> None:
            left = self.transport.get_write_buffer_size()
            if unread - left < step:
                # Closing would wait for the client to read what is left.
                self.transport.abort()
            else:
                self._expect_reading(left, step)

        self.writing = self.loop.call_later(self.patience, check)


def _cancel(*timers: asyncio.TimerHandle | None) -> None:
    for timer in filter(None, timers):
        timer.cancel()


def use_own_connections(patience: float) -> None:
    """For the whole process. uvicorn may have picked its class before importing the application."""

    def connection(_: type, *arguments: Any, **options: Any) -> Connection:
        return Connection(*arguments, **options)

    Connection.patience = patience
    H11Protocol.__new__ = connection  # type: ignore[assignment, method-assign]
    HttpToolsProtocol.__new__ = lambda *_, **__: object.__new__(Connection)  # type: ignore[assignment, method-assign]
