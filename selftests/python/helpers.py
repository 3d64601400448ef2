# SPDX-License-Identifier: GPL-2.0

import contextlib
import faulthandler
import math
import os
import signal
import time
import traceback
import unittest
from concurrent.futures import ThreadPoolExecutor

import sqsq

FOREVER = math.inf
# A queue with a max_bytes of SMALL has room for a few of these.
SMALL, LARGE_BODY = 8192, bytes(900)


class QueueTest(unittest.TestCase):
    def setUp(self):
        # A test that hangs prints where, and ends the run.
        faulthandler.dump_traceback_later(900, exit=True)
        self.addCleanup(destroy_queues)
        self.queue = self.open("jobs", create=True)

    def open(self, name, **options):
        return self.enterContext(sqsq.Queue(name, **options))

    def in_thread(self, function, *args, **kwargs):
        pool = ThreadPoolExecutor(1)
        future = pool.submit(function, *args, **kwargs)
        pool.shutdown(wait=False)
        return future

    def on_signal(self, handler, after, interval=0):
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, lambda *_: handler()))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_REAL, after, interval)

    @contextlib.contextmanager
    def fails(self, kind, cause):
        with self.assertRaises(kind) as caught:
            yield caught
        self.assertEqual(caught.exception.cause, cause)

    @contextlib.contextmanager
    def takes(self, seconds):
        start = time.monotonic()
        yield
        self.assertAlmostEqual(time.monotonic() - start, seconds, delta=0.2)

    def assert_figures(self, queue, **figures):
        stat = queue.stat()
        self.assertEqual({name: stat[name] for name in figures}, figures)


def destroy_queues():
    for name in sqsq.list_queues():
        with sqsq.Queue(name) as queue:
            queue.destroy()


def await_figure(queue, name, value):
    while queue.stat()[name] != value:
        time.sleep(0.001)


def bodies(messages):
    return [message.body for message in messages]


def causes(error):
    return [result.cause if isinstance(result, sqsq.Error) else "ok" for result in error.results]


def fill(queue):
    """Returns how many messages it took."""
    with contextlib.suppress(sqsq.FullError):
        while True:
            queue.send(LARGE_BODY)
    return queue.stat()["visible"]


def in_child(function):
    """Forks, and returns a function that waits for the child and tells whether it succeeded."""
    pid = os.fork()
    if pid == 0:
        try:
            function()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    return lambda: os.waitpid(pid, 0)[1] == 0
