"""The life of a server's process: check the options, listen, reload at one signal, and stop at another."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import Any

import structlog

from gqbe.errors import Error
from gqbe_app.serving.options import ServerOptions
from gqbe_common.rpc.address import Address
from gqbe_common.rpc.health import Health
from gqbe_common.rpc.logs import configure_logs
from gqbe_common.rpc.security import ServerSecurity, read_tokens
from gqbe_common.rpc.server import Service, serve_grpc, serve_health
from gqbe_common.rpc.tracing import Trace, tracing

log = structlog.get_logger()

# A quick request gives up the GIL at each kernel, and would wait 5 ms to get it back from a slow one.
_SWITCH_SECONDS = 0.0005

Listener = AbstractAsyncContextManager[Any]


class ServerProcess:
    def __init__(self, name: str, service_name: str, options: ServerOptions) -> None:
        self._stopping, self._reload_asked = asyncio.Event(), asyncio.Event()
        _on_hang_up(self._reload_asked.set)  # One that comes during the warm-up is served after it.
        configure_logs(options.log_level)
        _let_threads_finish_their_turn()
        self._name = name
        self._options = options
        self.security = ServerSecurity(
            certificate=options.tls_cert,
            key=options.tls_key,
            client_ca=options.client_ca,
            tokens=self._read_tokens(),
            insecure=options.insecure,
        )
        self.reloaders: list[Callable[[], None]] = [
            lambda: self.security.set_tokens(self._read_tokens()),
            self.security.load_certificates,
        ]
        """What SIGHUP does. One that fails keeps what it had, and does not stop the others."""
        self.health = Health(service_name)
        self._listen = self.guarded(options.listen)
        self._metrics = self.guarded(options.metrics) if options.metrics else None
        self._health = Address.parse(options.health) if options.health else None

    def guarded(self, text: str) -> Address:
        """An address to listen on, if it is safe to."""
        address = Address.parse(text)
        self.security.check_exposure(address)
        return address

    def run(self, main: Callable[[Trace], Coroutine[Any, Any, None]]) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        with (
            tracing(self._options.otlp_endpoint, self._name) as trace,
            asyncio.Runner(loop_factory=_new_loop) as runner,
        ):
            soon = runner.get_loop().call_soon_threadsafe
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: soon(self._stopping.set))
            _on_hang_up(lambda: soon(self._reload_asked.set))
            runner.run(main(trace))
        log.info("stopped")

    async def serve(self, service: Service, others: Sequence[Listener] = ()) -> None:
        """Listen on every port until a signal says to stop, and then let running requests end."""
        grpc = serve_grpc(service, self.health, self._listen, self.security, self._options.grace)
        async with AsyncExitStack() as stack:
            stack.callback(asyncio.create_task(self._reload_when_asked()).cancel)
            if self._health:
                await stack.enter_async_context(serve_health(self.health, self._health))
            if self._metrics:
                from gqbe_common.rpc.metrics import serve_metrics  # aiohttp is slow to import.

                await stack.enter_async_context(serve_metrics(self._metrics, self.security))
            # These close side by side, so that they share one grace period.
            ports = {listener: AsyncExitStack() for listener in (*others, grpc)}
            stack.push_async_callback(lambda: asyncio.gather(*(port.aclose() for port in ports.values())))
            for listener, port in ports.items():
                await port.enter_async_context(listener)
            await self._stopping.wait()
            log.info("stopping")
            await self.health.shut_down()
            service.leave()

    async def _reload_when_asked(self) -> None:
        while await self._reload_asked.wait():
            self._reload_asked.clear()
            failures = 0
            for reload in self.reloaders:
                try:
                    reload()
                except Error as error:
                    log.error("reload failed", why=str(error), note="What was read before stays in use.")
                    failures += 1
            log.info("reloaded", failures=failures)

    def _read_tokens(self) -> list[str]:
        return read_tokens(self._options.token_file, "GQBE_TOKEN")


def _let_threads_finish_their_turn() -> None:
    """A message passes several of gRPC's threads, and each that is woken would displace the one that woke it,
    only to wait for its GIL. Linux's batch policy leaves that out, and gives the same share of the processor.
    """
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        with suppress(OSError):  # A sandbox may forbid it.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _on_hang_up(action: Callable[[], object]) -> None:
    if hasattr(signal, "SIGHUP"):  # Windows has none.
        signal.signal(signal.SIGHUP, lambda *_: action())


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
