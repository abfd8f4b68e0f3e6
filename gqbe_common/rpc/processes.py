"""Workers that are processes. Unlike threads they use every core, and leave the loop its GIL.

A process cannot fork safely once gRPC runs in it, so the workers come from multiprocessing's fork
server. They share the kernels that it has loaded, cost little, and start at once.
"""

import asyncio
import atexit
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import psutil
import structlog

from gqbe.errors import UnavailableError
from gqbe_common.probes.protocol import Call
from gqbe_common.rpc.workers import Job, Outcome, Perform, Workers, attempt

log = structlog.get_logger()

_PATROL_SECONDS = 0.5


class Processes(Workers[Job]):
    """`perform`, jobs, results and errors must be fit to pickle. It runs on Linux."""

    def __init__(self, perform: Perform[Job], count: int, queue_size: int, preload: list[str]) -> None:
        super().__init__(perform, count, queue_size)
        os.environ["PYTHONSAFEPATH"] = "1"  # Or the fork server would import from the current folder.
        multiprocessing.set_forkserver_preload(preload)
        self._count = count
        self._waiting: deque[tuple[Job, Call, Outcome]] = deque()
        self._busy: dict[_Worker, Call] = {}
        self._idle = [_Worker(perform) for _ in range(count)]
        """A stack, since the worker that ran last has the warmest cache."""
        self._short_of_workers = asyncio.Event()
        atexit.register(self._stop_all)  # multiprocessing would wait for them, if the server fails to start.

    @asynccontextmanager
    async def running(self, on_readiness: Callable[[bool], Awaitable[None]]) -> AsyncIterator[None]:
        """Replace any worker that dies, and stop them all on leaving."""
        await on_readiness(True)
        patrol = asyncio.create_task(self._patrol(on_readiness))
        try:
            yield
        finally:
            patrol.cancel()
            self._stop_all()

    def _stop_all(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.stop()

    def renew(self, perform: Perform[Job]) -> None:
        super().renew(perform)
        self._review_idle()

    def _submit(self, job: Job, call: Call, outcome: Outcome) -> None:
        self._waiting.append((job, call, outcome))
        self._start_waiting()

    def _cancel(self, call: Call) -> None:
        super()._cancel(call)
        for worker, running in self._busy.items():
            if running is call:
                worker.cancelled.value = True

    def _start_waiting(self) -> None:
        while self._waiting and self._idle:
            worker, (job, call, outcome) = self._idle.pop(), self._waiting[0]
            try:
                worker.start(job, call, partial(self._collect, worker, outcome))
            except OSError:
                self._bury(worker)
                continue
            self._waiting.popleft()
            self._busy[worker] = call

    def _collect(self, worker: "_Worker", outcome: Outcome) -> None:
        call = self._busy.pop(worker)
        try:
            result = worker.finish(call)
        except (EOFError, OSError):
            self._finish(outcome, UnavailableError("A worker of the server died. Try again."))
            self._bury(worker)
        else:
            self._finish(outcome, result)
            self._take_back(worker)

    def _take_back(self, worker: "_Worker") -> None:
        if worker.perform is self._perform:
            self._idle.append(worker)
            self._start_waiting()
        else:
            worker.stop()
            self._short_of_workers.set()

    def _bury(self, worker: "_Worker") -> None:
        log.warning("worker died", pid=worker.process.pid, note="Was the machine out of memory?")
        worker.stop()
        self._short_of_workers.set()

    def _review_idle(self) -> None:
        idle, self._idle = self._idle, []
        for worker in idle:
            (self._take_back if worker.process.is_running() else self._bury)(worker)

    async def _patrol(self, on_readiness: Callable[[bool], Awaitable[None]]) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATROL_SECONDS):
                    await self._short_of_workers.wait()
            self._review_idle()
            self._short_of_workers.clear()
            try:
                await self._start_missing()
            except (OSError, EOFError, psutil.Error) as error:
                log.error("cannot start a worker", why=repr(error))
            await on_readiness(bool(self._idle or self._busy))

    async def _start_missing(self) -> None:
        while len(self._idle) + len(self._busy) < self._count:
            self._take_back(await asyncio.to_thread(_Worker, self._perform))


class _Worker:
    """Gets jobs through a pipe that the loop watches. An executor would add two threads to their way."""

    def __init__(self, perform: Perform[Any]) -> None:
        context = multiprocessing.get_context("forkserver")
        self.perform = perform
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pipe, far_end = context.Pipe()
        # multiprocessing's helper processes inherit the mask, and so outlast a SIGHUP to the whole group.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
        try:
            self.cancelled = context.RawValue("b")
            # The worker ends when this handle does.
            self._handle = context.Process(target=_work, args=(perform, far_end, self.cancelled))
            with far_end:
                self._handle.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.process = psutil.Process(self._pipe.recv())

    def start(self, job: Any, call: Call, on_done: Callable[[], None]) -> None:
        self.cancelled.value = call.cancelled
        self._pipe.send_bytes(pickle.dumps((job, call.request_id, call.deadline, call.metadata)))
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._pipe.fileno(), on_done)
        os.set_blocking(self._pipe.fileno(), True)  # uvloop turns that off, and a long message must wait.

    def finish(self, call: Call) -> Any:
        """The job's result, or its error."""
        self._stop_watching()
        result, retries = self._pipe.recv()
        call.retries += retries
        return result

    def stop(self) -> None:
        self._stop_watching()
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self._pipe.close()

    def _stop_watching(self) -> None:
        if self._loop:
            self._loop.remove_reader(self._pipe.fileno())
            self._loop = None


# The rest runs in a worker.
_cancelled: Any


class _SharedCall(Call):
    def check(self) -> None:
        self.cancelled = bool(_cancelled.value)
        super().check()


def _work(perform: Perform[Any], pipe: Connection, cancelled: Any) -> None:
    global _cancelled
    _cancelled = cancelled
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        pipe.send(os.getpid())
        while True:
            pipe.send_bytes(_answer(perform, *pipe.recv()))
    os._exit(0)


def _answer(perform: Perform[Any], job: Any, request_id: str, deadline: float, metadata: Any) -> bytes:
    call = _SharedCall(request_id, deadline, metadata=metadata)
    return pickle.dumps((attempt(perform, job, call), call.retries))


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
