"""Does each piece of work in a process of its own, a few at a time.

The processes share no lock and no queue, so one that is killed at any moment holds up nobody.
"""

from __future__ import annotations

import errno
import multiprocessing
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from ..errors import Failure

Item = TypeVar("Item")
Answer = TypeVar("Answer")

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SECONDS_TO_TIDY_UP = 10


@dataclass(frozen=True)
class Crash:
    """Stands in for the answer of a worker that was killed, or that met a fault in our code."""

    reason: str
    traceback: str = ""


def in_workers(
    work: Callable[[Item], Answer], items: Iterable[Item], jobs: int
) -> Generator[tuple[Item, Answer | Crash], None, None]:
    """Yields the answers as they come. Closing it ends the workers, as does a Failure or a full disk."""
    context, waiting = multiprocessing.get_context("fork"), deque(items)
    running: dict[Any, tuple[Item, BaseProcess]] = {}  # by the pipe that will bring the answer

    def start(item: Item) -> None:
        reader, writer = context.Pipe(duplex=False)
        process = context.Process(target=_serve, args=(partial(work, item), reader, writer))
        # A signal must wait until the worker has its own handlers, and until we know of the worker.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        try:
            process.start()
            running[reader] = item, process
        finally:
            writer.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                start(waiting.popleft())
            for reader in wait(list(running)):
                item, process = running[reader]
                answer = _receive(reader, process)
                del running[reader]
                if isinstance(answer, Exception):
                    raise answer
                yield item, answer
    finally:
        for _, process in running.values():
            process.terminate()
        for _, process in running.values():
            _see_out(process)


def _receive(reader: Any, process: BaseProcess) -> Any:
    try:
        with reader:
            answer = reader.recv()
    except (EOFError, OSError):  # the second, if it died in the middle of its answer
        status = _see_out(process)
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Crash(f"the grader's process was ended ({how})")
    _see_out(process)
    return answer


def _see_out(process: BaseProcess) -> int:
    process.join(SECONDS_TO_TIDY_UP)
    process.kill()
    process.join()
    return process.exitcode or 0


def _serve(work: Callable[[], object], reader: Connection, writer: Connection) -> None:
    reader.close()
    signal.signal(signal.SIGINT, lambda *_: None)  # the parent hears it too, and ends us
    signal.signal(signal.SIGTERM, _leave)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING_SIGNALS)
    try:
        answer = work()
    except Failure as error:
        answer = error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            answer = error
        else:
            answer = Crash(f"the grader failed ({type(error).__name__})", traceback.format_exc())
    writer.send(answer)


def _leave(number: int, _: object) -> None:
    """As an exception, it ends the student's program too. A second signal must not cut that short."""
    signal.signal(number, lambda *_: None)
    sys.exit(128 + number)
