"""Room in the server's memory for bodies and replies. Small bodies have room of their own."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

from fourfold.errors import InputError
from fourfold.settings import Settings

# The server buffers this much for every connection anyway.
FREE_BYTES = 2**16
SMALL_BYTES = 2**20
SMALL_ROOM_BYTES = 32 * SMALL_BYTES


def busy() -> InputError:
    return InputError("busy", "The service is busy (503). Try again in a few seconds.")


async def briefly(waiting: Awaitable[object], seconds: float) -> None:
    try:
        async with asyncio.timeout(seconds):
            await waiting
    except TimeoutError:
        raise busy() from None


@dataclass
class Room:
    capacity: int
    holders: dict["Ticket", int] = field(default_factory=dict)
    freed: asyncio.Event = field(default_factory=asyncio.Event)

    def fits(self, ticket: "Ticket", size: int) -> bool:
        # The oldest holder may always grow, so that half-read bodies cannot block each other.
        if next(iter(self.holders), ticket) is ticket:
            return True
        return sum(self.holders.values()) - self.holders.get(ticket, 0) + size <= self.capacity

    async def hold(self, ticket: "Ticket", size: int) -> None:
        while not self.fits(ticket, size):
            await self.freed.wait()
        self.holders[ticket] = size

    def release(self, ticket: "Ticket") -> None:
        if self.holders.pop(ticket, None) is not None:
            self.freed.set()
            self.freed.clear()


class Admission:
    def __init__(self, settings: Settings) -> None:
        self.queue_seconds = settings.queue_seconds
        self.small = Room(SMALL_ROOM_BYTES)
        self.large = Room(settings.max_inflight_bytes)
        self.replies = Room(settings.max_inflight_bytes)


@dataclass(eq=False)
class Ticket:
    """One request's share of that memory."""

    admission: Admission
    body: list[bytes] = field(default_factory=list)
    """In the pieces that it came in, since joining them would copy it."""

    @property
    def has_company(self) -> bool:
        """Whether other requests hold large bodies or replies."""
        return bool(self.admission.large.holders.keys() - {self} or self.admission.replies.holders)

    async def hold_body(self, size: int) -> None:
        admission = self.admission
        if size > SMALL_BYTES:
            await briefly(admission.large.hold(self, size), admission.queue_seconds)
            admission.small.release(self)
        elif size > FREE_BYTES:
            await briefly(admission.small.hold(self, size), admission.queue_seconds)

    def release_body(self) -> None:
        self.body.clear()
        self.admission.small.release(self)
        self.admission.large.release(self)

    def hold_reply(self, size: int) -> None:
        """It is in memory already, so it cannot wait for room."""
        if not self.admission.replies.fits(self, size):
            raise busy()
        self.admission.replies.holders[self] = size

    def release_reply(self) -> None:
        self.admission.replies.release(self)
