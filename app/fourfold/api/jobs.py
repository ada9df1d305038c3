"""Running jobs in child processes. Their time and memory are measured, never predicted.

Every job starts in a lane for quick ones. One that turns out long moves on to the single lane for
long ones. If that is taken, the job is killed, and starts again when its turn comes.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from math import inf
from time import monotonic

import psutil

from fourfold.api.admission import Ticket, briefly, busy
from fourfold.api.child import Child, Usage
from fourfold.api.malloc import hand_back_freed_memory, reuse_freed_memory
from fourfold.api.work import Answer, Work
from fourfold.errors import InputError
from fourfold.limits import MIB
from fourfold.settings import Settings

POLL_SECONDS = 0.01
QUICK = Usage(memory=256 * MIB, seconds=0.5)
# How many jobs start at once, by the most bytes in their bodies. A flood blocks only its own kind.
QUICK_LANES = {2**11: 2, 2**14: 2, MIB: 2, inf: 1}
USUAL_COMPRESSION = 16
# Beside the long job: the server itself, the bodies and replies that it holds, and other children.
LEAST_HEADROOM = 256 * MIB
# However low the limit on one job, there is room for a few quick ones.
LEAST_SHARED = 512 * MIB
# Stopping a job that is smaller than this would free next to nothing.
SMALL_JOB = 32 * MIB
MOST_IDLE = 4
# A job that is starved or stuck uses no CPU time, so the clock has a limit too.
CLOCK_FACTOR, CLOCK_GRACE_SECONDS = 2, 5

SEND_LESS = (
    "Send fewer rows, groups, features or instances at a time, or run it with the fourfold command "
    "or in Python, which have no such limit."
)
CRASHED = (
    "The process that ran this request died twice. The server may be short of memory, so try "
    "again later. If only this request fails, its file may be damaged."
)
DEATHS = ConnectionError, ChildProcessError, psutil.NoSuchProcess


class StartAgain(Exception):
    """The job is long, and so is another that is running."""


@dataclass(eq=False)
class Run:
    """One attempt at a job."""

    child: Child
    before: Usage
    memory: int = 0
    started: float = field(default_factory=monotonic)


@dataclass
class Turn:
    """A job's place in one lane at a time."""

    queue_seconds: float
    lane: asyncio.Semaphore | None = None

    async def take(self, lane: asyncio.Semaphore) -> None:
        self.end()
        await briefly(lane.acquire(), self.queue_seconds)
        self.lane = lane

    def end(self) -> None:
        if self.lane:
            self.lane.release()
            self.lane = None


class Jobs:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.headroom = max(LEAST_HEADROOM, settings.max_inflight_bytes)
        self.quick_lanes = {size: asyncio.Semaphore(jobs) for size, jobs in QUICK_LANES.items()}
        self.long_lane = asyncio.Semaphore(1)
        self.idle: list[Child] = []
        self.runs: set[Run] = set()
        self.starting: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        reuse_freed_memory(64 * MIB)
        self._keep_a_spare()
        yield
        self._kill_idle()

    async def run(self, work: Work, ticket: Ticket) -> Answer:
        # A process may be killed from outside, through no fault of its job.
        for _ in range(2):
            with suppress(*DEATHS):
                return await self._run_in_lanes(work, ticket)
        raise InputError("job_crashed", CRASHED)

    async def _run_in_lanes(self, work: Work, ticket: Ticket) -> Answer:
        size = sum(map(len, ticket.body))
        if work.is_gzipped:
            size *= USUAL_COMPRESSION
        turn = Turn(self.settings.queue_seconds)
        try:
            await turn.take(next(lane for most, lane in self.quick_lanes.items() if size <= most))
            with suppress(StartAgain):
                return await self._attempt(work, ticket, turn)
            await turn.take(self.long_lane)
            return await self._attempt(work, ticket, turn)
        except MemoryError:
            message = f"This request needs more memory than the server has. {SEND_LESS}"
            raise InputError("too_much_work", message) from None
        finally:
            turn.end()

    async def _attempt(self, work: Work, ticket: Ticket, turn: Turn) -> Answer:
        child = await self._idle_child()
        run = Run(child, child.usage())
        self.runs.add(run)
        running = asyncio.ensure_future(child.run(work, ticket.body))
        try:
            await asyncio.wait([running], timeout=POLL_SECONDS)
            while not running.done():
                await self._watch(run, turn, ticket)
                await asyncio.wait([running], timeout=POLL_SECONDS)
            outcome = running.result()
        except BaseException:
            running.cancel()
            # The socket may be closed only once the loop has stopped watching it.
            running.add_done_callback(lambda _: child.kill())
            self._keep_a_spare()
            raise
        finally:
            self.runs.remove(run)
        self._take_back(child)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _watch(self, run: Run, turn: Turn, ticket: Ticket) -> None:
        now = run.child.usage()
        run.memory, seconds = now.memory - run.before.memory, now.seconds - run.before.seconds
        most_seconds = self.settings.max_work_seconds
        if run.memory > self.settings.job_bytes:
            raise self._too_large()
        is_overdue = monotonic() - run.started > CLOCK_FACTOR * most_seconds + CLOCK_GRACE_SECONDS
        if seconds > most_seconds or is_overdue:
            raise _too_much(f"{most_seconds:g} s of work", "SECONDS")

        excess = self._excess() if run.memory > SMALL_JOB else 0
        if turn.lane is self.long_lane:
            if excess > self.headroom:
                self._make_room(ticket)
        elif excess > 0 or run.memory > QUICK.memory or seconds > QUICK.seconds:
            if self.long_lane.locked():
                raise StartAgain
            await turn.take(self.long_lane)
            self._keep_a_spare()

    def _excess(self) -> int:
        """By how much the server and its children together pass the limit on one job."""
        held = psutil.Process().memory_info().rss
        held += sum(run.before.memory + run.memory for run in self.runs)
        held += sum(child.resting for child in self.idle)
        return int(held) - max(self.settings.job_bytes, LEAST_SHARED)

    def _make_room(self, ticket: Ticket) -> None:
        """Spare memory goes first, and then the long job. Alone, it would fare no better later."""
        self._kill_idle()
        hand_back_freed_memory()
        if self._excess() > self.headroom:
            is_alone = len(self.runs) == 1 and not ticket.has_company
            raise self._too_large() if is_alone else busy()

    def _too_large(self) -> InputError:
        return _too_much(f"{self.settings.job_bytes / MIB:,.0f} MiB of memory", "BYTES")

    def _kill_idle(self) -> None:
        while self.idle:
            self.idle.pop().kill()

    async def _idle_child(self) -> Child:
        while self.idle:
            if (child := self.idle.pop()).is_alive():
                return child
        return await asyncio.to_thread(Child)

    def _take_back(self, child: Child) -> None:
        """A process keeps much of the memory that it once needed, so a grown one is replaced."""
        with suppress(psutil.NoSuchProcess):
            child.resting = child.usage().memory
            if child.resting - child.fresh <= QUICK.memory and len(self.idle) < MOST_IDLE:
                self.idle.append(child)
                return
        child.kill()
        self._keep_a_spare()

    def _keep_a_spare(self) -> None:
        async def start() -> None:
            # If none can start now, the next job will try again and say why.
            with suppress(OSError, EOFError):
                self.idle.append(await asyncio.to_thread(Child))

        if not self.idle and (self.starting is None or self.starting.done()):
            self.starting = asyncio.create_task(start())


def _too_much(limit: str, variable: str) -> InputError:
    message = f"This request was stopped at the limit of {limit}. {SEND_LESS}"
    return InputError("too_much_work", f"{message} Or raise FOURFOLD_MAX_WORK_{variable}.")
