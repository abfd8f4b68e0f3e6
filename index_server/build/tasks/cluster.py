"""Runs tasks on the workers of a Dask cluster, which schedules them and repeats those that are lost."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
from distributed import Client, Future, KilledWorker

from gqbe.errors import BuildError
from gqbe_common.kernels.sources import checksum_of_sources
from index_server.build.tasks.memory import MemoryPlan, plan_worker_memory
from index_server.build.tasks.task import Job, Outcome, Task, connect

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 120
_POLL_SECONDS = 0.5
_RETRIES = 2
_SAME_INSTALL = "Install the same gqbe[cluster] for the scheduler, the workers and this command."


@contextmanager
def dask_cluster(
    address: str, folder: Path, sources: Sequence[Path], memory_limit: int | str | None
) -> Iterator["Cluster"]:
    """The workers must see `folder` and the `sources` at the same paths as this process does."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="gqbe-build")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise BuildError(
            f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. "
            "Start one with `dask scheduler`, and give its address, such as tcp://10.0.0.5:8786."
        ) from None
    with client:
        cluster = Cluster(client, address, memory_limit)
        cluster.check_workers(folder, sources)
        yield cluster


class Cluster:
    def __init__(self, client: Client, address: str, memory_limit: int | str | None) -> None:
        self._client, self._address, self._release = client, address, _release()
        self._wait_for_a_worker()
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        self.slots = sum(worker["nthreads"] for worker in workers)
        self.memory: MemoryPlan = min(
            plan_worker_memory(memory_limit, worker["memory_limit"], worker["nthreads"]) for worker in workers
        )

    def check_workers(self, folder: Path, sources: Sequence[Path]) -> None:
        try:
            faults = self._client.run(_check_worker, self._release, folder, sources, on_error="return")
        except ImportError as error:
            faults = {self._address: error}
        for worker, fault in faults.items():
            if isinstance(fault, BuildError):
                raise BuildError(f"{worker}: {fault}")
            if isinstance(fault, ImportError | AttributeError):
                raise BuildError(f"{worker} cannot load this version of gqbe ({fault}). {_SAME_INSTALL}")

    def run(self, title: str, jobs: Sequence[Job], report: Callable[[float], None]) -> list[Outcome]:
        name, stage = title.lower().replace(" ", "_"), secrets.token_hex(8)
        futures: list[Future] = []
        try:
            for job in jobs:
                key = f"{name}-{stage}", job.number
                futures.append(self._client.submit(_Errand(job, self._release), key=key, retries=_RETRIES))
            return [self._outcome(future, futures, report) for future in futures]
        except KilledWorker:
            raise BuildError(
                f'Each worker that tried a task of "{title}" died. If they ran out of memory, give them '
                "more, or give the build a lower --memory-limit."
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise BuildError(
                f"The Dask scheduler at {self._address} went away, or cancelled the build."
            ) from None
        finally:
            for future in futures:
                future.release()

    def _outcome(self, future: Future, stage: Sequence[Future], report: Callable[[float], None]) -> Outcome:
        while True:
            report(sum(each.done() for each in stage) / len(stage))
            with suppress(TimeoutError):
                outcome: Outcome | BuildError = future.result(_POLL_SECONDS)
                if isinstance(outcome, BuildError):
                    raise outcome
                return outcome
            if future.status == "error":  # The task's own error was a timeout.
                future.result()
            self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + WAIT_FOR_WORKERS_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise BuildError(
                    f"The Dask scheduler at {self._address} has had no workers for "
                    f"{WAIT_FOR_WORKERS_SECONDS} s. Start some with `dask worker {self._address}`."
                )
            time.sleep(_POLL_SECONDS)


class _Errand:
    """A job in a form that Dask neither searches for other tasks nor prints in its logs."""

    def __init__(self, job: Job, release: str) -> None:
        self._job, self._release = job, release

    def __call__(self) -> Outcome | BuildError:
        """A fault in the sources is a result, since another attempt would only meet it again."""
        folder = self._job.exchange.folder
        try:
            _check_worker(self._release, folder, ())  # It may have joined after the build began.
            return Task(self._job, lambda: connect(folder, self._job.memory), lambda share: None).run()
        except BuildError as error:
            return error
        finally:
            pa.default_memory_pool().release_unused()


def _check_worker(release: str, folder: Path, sources: Sequence[Path]) -> None:
    if _release() != release:
        raise BuildError(f"A worker runs {_release()}, and this command {release}. {_SAME_INSTALL}")
    try:
        (folder / "shared").touch()
    except OSError as error:
        raise BuildError(
            f"A worker cannot write to {folder} ({error.strerror}). The workers must run as this "
            "command's user, and share the folder that holds --out, at the same path."
        ) from None
    for path in sources:
        if not path.exists():
            raise BuildError(f"A worker does not see {path}. Put the sources in a folder that all share.")


def _release() -> str:
    """What decides the bytes that a task writes."""
    code = checksum_of_sources(Path(__file__).parents[1] / "pipeline.py") or "changed while running"
    return f"gqbe {version('gqbe')} (code {code[:21]}, DuckDB {version('duckdb')})"
