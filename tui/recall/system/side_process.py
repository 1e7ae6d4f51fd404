"""Working through a list in a second process, while this one uses the results.

multiprocessing would import the caller's main script again, and fails under a full-screen program.
"""

import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from queue import Queue
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread
from typing import IO, Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_aside(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    meanwhile: Callable[[], object] = lambda: None,
    ahead: int = 64,
) -> Generator[Result, None, None]:
    """Yield `work(job)` for each job. Whatever the other process leaves undone is done here.

    `meanwhile` is called while that process imports `work`. Up to `ahead` results wait here.
    """
    done = 0
    command = [sys.executable, "-P", "-m", __name__]
    pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL}
    with suppress(OSError), Popen(command, **pipes) as process:
        results: Queue[tuple[Result] | None] = Queue(ahead)
        # A pipe holds too little to keep the other process busy while this one is.
        reader = Thread(target=_receive, args=(process.stdout, results), daemon=True)
        reader.start()
        ended = False
        try:
            assert process.stdin
            with process.stdin as stdin:
                pickle.dump(work, stdin)
                stdin.flush()
                meanwhile()
                pickle.dump(jobs, stdin)
            for (result,) in iter(results.get, None):
                done += 1
                yield result
            ended = True
        finally:
            process.kill()
            while not ended:
                ended = results.get() is None
    yield from map(work, jobs[done:])


def _receive(pipe: IO[bytes], results: "Queue[Any]") -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                results.put((pickle.load(pipe),))
    finally:
        results.put(None)


def _serve() -> None:
    import gc

    gc.set_threshold(50_000)
    work = pickle.load(sys.stdin.buffer)
    for job in pickle.load(sys.stdin.buffer):
        pickle.dump(work(job), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
