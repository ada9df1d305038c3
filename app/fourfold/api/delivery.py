"""Sending a large reply, which holds its room until it has been read."""

from collections.abc import Callable

from fastapi import Response
from starlette.types import Receive, Scope, Send


class Delivery(Response):
    def __init__(self, reply: Response, release: Callable[[], None]) -> None:
        super().__init__(reply.body, headers=reply.headers)
        self.release = release

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": self.body, "more_body": True})
            # This waits until the body has left, or the connection has given up on its reader.
            await send({"type": "http.response.body"})
        finally:
            self.release()
