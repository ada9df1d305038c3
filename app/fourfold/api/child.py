"""A process that runs one job at a time, and can be measured and killed in the middle of one."""

import asyncio
import multiprocessing
import os
import pickle
import signal
import socket
import struct
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from multiprocessing import spawn
from multiprocessing.util import Finalize
from typing import Any, NamedTuple

import numpy as np
import psutil

from fourfold.api.admission import busy
from fourfold.api.malloc import reuse_freed_memory
from fourfold.api.work import Answer, Work
from fourfold.errors import InputError, is_shortage
from fourfold.without_pandas import WithoutPandas

# What jobs import, so that a fork is ready at once.
PRELOADED = [
    *(__name__, "fourfold.readers.tables.layout", "fourfold.readers.tables.preview"),
    *("fourfold.documents", "scipy.special", "scipy.sparse"),
    *("fourfold.readers.tables.formats.xlsx", "fourfold.readers.strings", "chardet"),
    *("fourfold.render.pages", "pyarrow.parquet"),
]
MOST_REUSED_BYTES = 2**28
NAME, READY = "fourfold-job", b"!"
# Whether a pickled error follows in place of the reply; the reply's rows; the bytes that follow.
OUTCOME = struct.Struct("<?QQ")


class JobFailed(Exception):
    """A fault of fourfold's own, as `described` gives it."""


def described(error: Exception) -> str:
    """The type and the place, but not the message, which may quote the request."""
    if isinstance(error, JobFailed):
        return str(error)
    return "".join([f"{type(error).__name__}\n", *traceback.format_tb(error.__traceback__)])


class Usage(NamedTuple):
    memory: int
    """Resident, in bytes."""
    seconds: float
    """Of CPU time."""


def _without_main_script(name: str, prepare: Any = spawn.get_preparation_data) -> dict[str, Any]:
    """A child needs nothing from the script that started the server, which it would run again."""
    steps = prepare(name).items()
    return {step: how for step, how in steps if name != NAME or not step.startswith("init_main")}


# multiprocessing has no option for this. Processes with other names start as ever.
spawn.get_preparation_data = _without_main_script


def _started(method: str) -> tuple[Any, socket.socket]:
    """A process that is ready for jobs, and the socket to send them on."""
    context: Any = multiprocessing.get_context(method)
    context.set_forkserver_preload(PRELOADED)
    ours, theirs = socket.socketpair()
    with theirs, ExitStack() as on_failure:
        on_failure.enter_context(ours)
        process = context.Process(target=_run_jobs, args=[theirs], name=NAME, daemon=True)
        process.start()
        theirs.close()
        if ours.recv(1) != READY:
            raise ChildProcessError
        on_failure.pop_all()
    return process, ours


class Child:
    """If the process has died, its methods raise ConnectionError or psutil's NoSuchProcess."""

    def __init__(self) -> None:
        """Blocks until the process is ready."""
        # The handle is kept: the child takes its closing for the death of its parent.
        try:
            self._handle, self._socket = _started("forkserver")
        except (ValueError, OSError, EOFError):
            # A fork server needs Unix, and a temporary folder to listen in.
            self._handle, self._socket = _started("spawn")
        self._process = psutil.Process(self._handle.pid)
        # Also when this object is dropped, and at exit before multiprocessing waits for it.
        self.kill = Finalize(self, _kill, [self._process, self._socket], exitpriority=0)
        self._socket.setblocking(False)
        # Its memory at the start, and after its last job.
        self.fresh = self.resting = self.usage().memory

    def usage(self) -> Usage:
        times = self._process.cpu_times()
        return Usage(self._process.memory_info().rss, times.user + times.system)

    def is_alive(self) -> bool:
        """Of an idle child, which has nothing to say unless its socket has closed."""
        try:
            self._socket.recv(1)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    async def run(self, work: Work, body: Sequence[bytes]) -> Answer | Exception:
        loop = asyncio.get_running_loop()
        for piece in (pickle.dumps((work, sum(map(len, body)))), *body):
            await loop.sock_sendall(self._socket, piece)
        has_failed, rows, size = OUTCOME.unpack(await self._receive(OUTCOME.size))
        content = await self._receive(size)
        outcome: Answer | Exception = pickle.loads(content) if has_failed else Answer(content, rows)
        return outcome

    async def _receive(self, size: int) -> memoryview:
        # A bytearray would be filled with zeros first, which holds up the event loop.
        whole = rest = np.empty(size, np.uint8).data
        while rest:
            received = await asyncio.get_running_loop().sock_recv_into(self._socket, rest)
            if not received:
                raise ConnectionResetError
            rest = rest[received:]
        return whole


def _kill(process: psutil.Process, connection: socket.socket) -> None:
    with suppress(psutil.NoSuchProcess):
        process.kill()
    connection.close()


def _run_jobs(connection: socket.socket) -> None:
    """The child's whole life."""
    # These may be sent to the whole group of processes, and the parent still has jobs to finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    sys.meta_path.insert(0, WithoutPandas)
    reuse_freed_memory(MOST_REUSED_BYTES)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with connection.makefile("rb") as requests, suppress(EOFError, ConnectionError):
        connection.sendall(READY)
        while True:
            work, size = pickle.load(requests)
            _reply(connection, work, requests.read(size))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _reply(connection: socket.socket, work: Work, body: bytes) -> None:
    try:
        (content, rows), has_failed = work.run(body), False
    except Exception as error:
        content, rows, has_failed = pickle.dumps(_for_parent(error)), 0, True
    connection.sendall(OUTCOME.pack(has_failed, rows, len(content)))
    connection.sendall(content)


def _for_parent(error: Exception) -> Exception:
    if isinstance(error, InputError):
        return error
    if is_shortage(error):
        return busy()
    return MemoryError() if isinstance(error, MemoryError) else JobFailed(described(error))
