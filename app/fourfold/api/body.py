"""Reading a request body: admitted first, within the byte limit, and without stalling."""

import asyncio
import gzip
import io
import zlib
from contextlib import suppress
from math import inf

from anyio import to_thread
from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import Message

from fourfold.api.admission import FREE_BYTES, Ticket
from fourfold.errors import InputError, show
from fourfold.guard import GROUP_THE_ROWS, raise_the
from fourfold.settings import MIB, Settings

# An upload that holds admitted bytes must keep this pace, or a trickle could block a lane.
SLOWEST_BYTES_PER_SECOND = 2**14
# Room is kept for all of a body only while it is on course to arrive in this time.
RESERVED_SECONDS, HEAD_START = 10, 1


def _now() -> float:
    return asyncio.get_running_loop().time()


class Pace:
    """How long an upload may yet take."""

    def __init__(self, declared: int, patience: float) -> None:
        self.reserved = declared if declared > FREE_BYTES else 0
        self.start, self.longest = _now(), patience
        self.stalls_at = self.start + patience

    def falls_behind_at(self, received: int) -> float:
        """When it loses the room that is kept for the rest of it."""
        if not self.reserved:
            return inf
        return self.start + HEAD_START + RESERVED_SECONDS * received / self.reserved

    def patience_after(self, chunk: int, holds_room: bool) -> float:
        earned = chunk / SLOWEST_BYTES_PER_SECOND if holds_room else inf
        return min(self.longest, self.stalls_at - _now() + earned)


async def read_body(request: Request, ticket: Ticket, settings: Settings) -> bytes:
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding not in ("identity", "gzip", "x-gzip"):
        message = f"Content-Encoding {show(encoding)} is not supported. Use gzip, or none."
        raise InputError("unsupported_encoding", message)
    _check_size(declared := int(request.headers.get("content-length", 0)), settings)
    await ticket.hold(declared)
    body = await _receive(request, declared, ticket, settings)
    return body if encoding == "identity" else await _inflate(body, ticket, settings)


async def _receive(request: Request, declared: int, ticket: Ticket, settings: Settings) -> bytes:
    body, pace = io.BytesIO(), Pace(declared, settings.upload_timeout_seconds)
    while "body_read" not in request.scope:
        event = await _event_by(min(pace.stalls_at, pace.falls_behind_at(body.tell())), request)
        if event is None and not pace.reserved:
            message = f"The upload stalled after {body.tell():,} bytes. Send it again."
            raise InputError("upload_stalled", message)
        if event is None:
            pace.reserved = 0
            ticket.give_back()
            await ticket.hold(body.tell())
            continue
        if event["type"] == "http.disconnect":
            raise ClientDisconnect
        if not event.get("more_body"):
            request.scope["body_read"] = True
        chunk = event.get("body", b"")
        patience = pace.patience_after(len(chunk), declared > FREE_BYTES or ticket.held > 0)
        _check_size(body.tell() + len(chunk), settings)
        await ticket.hold(body.tell() + len(chunk))
        body.write(chunk)
        # Time spent waiting for room is not the client's.
        pace.stalls_at = _now() + patience
    return body.getvalue()


async def _event_by(deadline: float, request: Request) -> Message | None:
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            return await request.receive()
    return None


async def _inflate(packed: bytes, ticket: Ticket, settings: Settings) -> bytes:
    body = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            while chunk := await to_thread.run_sync(stream.read, MIB):
                _check_size(body.tell() + len(chunk), settings)
                await ticket.hold(len(packed) + body.tell() + len(chunk))
                body.write(chunk)
    except (OSError, EOFError, zlib.error):
        message = "The body is not valid gzip, or was cut short."
        raise InputError("invalid_encoding", message) from None
    return body.getvalue()


def _check_size(size: int, settings: Settings) -> None:
    if size > settings.max_body_bytes:
        raise InputError(
            "body_too_large",
            f"The body exceeds {settings.max_body_bytes:,} bytes, counted after decompression. "
            f"{GROUP_THE_ROWS}, or merge the matrices of shards. {raise_the('BODY_BYTES')}",
        )
