"""Real processes for the tests of faults. They fork from one that has done the imports, and so start quickly."""

import itertools
import multiprocessing
import os
import resource
import signal
import sys

import hinsearch

PATIENCE_SECONDS = 100
NOBODY = 65534

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(
    [
        *(f"hinsearch.{name}" for name in ("ingest.load", "ingest.change", "ingest.change_input", "store.exporting")),
        "hinsearch.graph",
        *("hinsearch.store.changing.adding", "hinsearch.aligners.isorank", "scipy.sparse", "psutil", "pytest"),
    ]
)


class Child:
    """Runs `work(*arguments)` in a process of its own."""

    def __init__(self, work, *arguments):
        self._answer, theirs = context.Pipe(duplex=False)
        self.process = context.Process(target=_run, args=(theirs, dict(os.environ), work, arguments), daemon=True)
        self.process.start()
        theirs.close()

    def result(self):
        """What the work returned, the HinsearchError that it raised, or the signal that killed it."""
        assert self._answer.poll(PATIENCE_SECONDS)
        try:
            return self._answer.recv()
        except EOFError:
            self.process.join()
            assert self.process.exitcode < 0, "the process failed with a traceback"
            return signal.Signals(-self.process.exitcode)
        finally:
            self.process.join()


def _run(answer, environment, work, arguments):
    os.environ.update(environment)
    try:
        answer.send(work(*arguments))
    except hinsearch.HinsearchError as error:
        answer.send(error)


def together(*jobs):
    """The results of several `(work, *arguments)`, started at one moment."""
    barrier = context.Barrier(len(jobs))
    return [child.result() for child in [Child(_after, barrier, *job) for job in jobs]]


def _after(barrier, work, *arguments):
    barrier.wait(PATIENCE_SECONDS)
    return work(*arguments)


def killed_at(moment, work, *arguments):
    """Die at one of the calls that the writing code makes. With None, count them instead."""
    calls = itertools.count()

    def watch(frame, event, argument):
        writing = frame.f_globals.get("__name__", "").startswith(("hinsearch.support.files", "hinsearch.store.writing"))
        if writing and next(calls) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    work(*arguments)
    sys.setprofile(None)
    return next(calls)


def with_room_for(size, fatal, work, *arguments):
    """No file may pass `size`. A write beyond it fails or, if `fatal`, kills the process in the midst of it."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    return work(*arguments)


def give_up_root():
    """Permissions do not hold for root."""
    if os.getuid() == 0:
        os.setgid(NOBODY)
        os.setuid(NOBODY)
