"""The path of every request that computes: key, admission, body, schema, service, reply."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from fourfold.api.access import check_key
from fourfold.api.admission import INLINE_BYTES, INLINE_SECONDS, SMALL_BYTES, Admission, Ticket
from fourfold.api.body import read_body
from fourfold.api.delivery import Delivery
from fourfold.api.negotiation import VARY, respond, wanted_output
from fourfold.api.problems import Refusal
from fourfold.api.supervision import Stopped, Supervisor
from fourfold.api.work import FORM, Answer, Reader, Work
from fourfold.errors import InputError
from fourfold.guard import Guard
from fourfold.metrics.checkpoint import WATCHER
from fourfold.report.reports import Output
from fourfold.settings import Settings

CLIENT_CLOSED = 499


class DirectRoute(APIRoute):
    """Calls its endpoint with the bare request: there are no dependencies to solve."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


@dataclass(frozen=True)
class Pipeline:
    settings: Settings
    admission: Admission

    def endpoint(self, read: Reader) -> Callable[[Request], Awaitable[Response]]:
        async def route(request: Request) -> Response:
            try:
                check_key(request, self.settings.api_key)
                output = wanted_output(request)
                with self.admission.ticket() as ticket:
                    body = await read_body(request, ticket, self.settings)
                    reply = await self._answer(request, ticket, read, body, output)
            except InputError as error:
                body_unread = "body_read" not in request.scope
                refusal = Refusal(request.scope, error, body_unread)
                refusal.headers.update(VARY)
                return refusal
            except ClientDisconnect:
                return Response(status_code=CLIENT_CLOSED)
            request.scope["rows"] = reply.rows
            response = respond(reply.content, output)
            if len(reply.content) <= SMALL_BYTES:
                return response
            return Delivery(response, ticket.release_reply)

        return route

    async def _answer(
        self, request: Request, ticket: Ticket, read: Reader, body: bytes, output: Output
    ) -> Answer:
        content_type = request.headers.get("content-type", "")
        ready: Work | None = None
        if len(body) <= INLINE_BYTES and not content_type.lower().startswith(FORM):
            ready = read(body, content_type, Guard(self.settings))
            if ready.cost.seconds <= INLINE_SECONDS and output.format == "json":
                return ready.run(output)

        # With the body read, the only event left to receive is the client's leaving.
        leaving = asyncio.ensure_future(request.receive())

        def answer() -> Answer:
            supervisor = Supervisor(ticket, leaving.done, self.settings.max_work_seconds)
            # The thread has a context of its own, which ends with this call.
            WATCHER.set(supervisor.look_in)
            supervisor.look_in()
            work = ready or read(body, content_type, Guard(self.settings, supervisor.make_room))
            supervisor.make_room(work.cost)
            reply = work.run(output)
            ticket.hold_reply(len(reply.content))
            return reply

        try:
            return await ticket.run(len(body), answer)
        except Stopped as stopped:
            raise stopped.refusal from None
        finally:
            leaving.cancel()
