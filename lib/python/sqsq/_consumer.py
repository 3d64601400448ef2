# SPDX-License-Identifier: MIT
"""The consumer loop, and the care of leases that it shares with the one for asyncio."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Awaitable, Callable, Iterator

from ._errors import Error, LeaseError
from ._sqsq import Message, Queue

log = logging.getLogger("sqsq")

#: How long a loop with a `stop` event may wait for a message before it looks at the event again, in seconds.
STOP_INTERVAL = 1.0
RENEWALS_PER_LEASE = 3


class Reject(Exception):
    """A handler raises this for a message that can never succeed. The message is dead-lettered or held."""


def default_back_off(receive_count: int) -> float:
    """1 s after the first failure, then 2 s, 4 s and so on, up to 5 minutes."""
    return min(2.0 ** min(receive_count - 1, 16), 300)


class Leases:
    """Renews the leases of the messages that are being worked on, and settles each when its work ends.

    Renewals come from a thread, so they go on while a handler blocks its own thread or event loop.
    """

    def __init__(self, queue: Queue, visibility: float, back_off: Callable[[int], float]) -> None:
        if not 0 < visibility < math.inf:
            raise ValueError(f"a consumer's visibility must be more than 0 seconds and finite, not {visibility!r}")
        self._queue = queue
        self._visibility = visibility
        self._back_off = back_off
        self._running: set[Message] = set()
        # It guards the set and is held during renewals, so that a late renewal cannot replace a back-off.
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._renew, name=f"sqsq leases of {queue.name}", daemon=True)

    def __enter__(self) -> "Leases":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self._thread.join()

    def _renew(self) -> None:
        while not self._finished.wait(self._visibility / RENEWALS_PER_LEASE):
            with self._lock:
                for message in list(self._running):
                    try:
                        self._queue.change_visibility(message, self._visibility)
                    except Error as error:
                        log.warning("cannot renew the lease of message %s: %s", message.id, error)
                        self._running.remove(message)

    @contextlib.contextmanager
    def _renewing(self, message: Message) -> Iterator[None]:
        try:
            with self._lock:
                self._running.add(message)
            yield
        finally:
            with self._lock:
                self._running.discard(message)

    def _retry_later(self, message: Message) -> None:
        # After the last delivery there is no retry to wait for, and the queue's on-poison applies at once.
        self._queue.back_off(message, 0 if "last-delivery" in message.flags else self._back_off(message.receive_count))

    @contextlib.contextmanager
    def working_on(self, message: Message) -> Iterator[None]:
        """Goes around a handler, and decides from how that ends what becomes of the message."""
        try:
            try:
                with self._renewing(message):
                    yield
            except Reject as reason:
                log.warning("message %s of %s is rejected: %r", message.id, self._queue.name, reason)
                self._queue.reject(message)
            except Exception:
                log.exception("message %s of %s failed on delivery %d", message.id, self._queue.name, message.receive_count)
                self._retry_later(message)
            except BaseException:
                # The program is ending. If the release fails, the message still returns when its lease is over.
                with contextlib.suppress(Error):
                    self._queue.change_visibility(message, 0)
                raise
            else:
                self._queue.delete(message)
        except LeaseError:
            log.warning("the lease of message %s of %s ended before its work did", message.id, self._queue.name)


def _next_message(queue: Queue, visibility: float, idle: float, stop: threading.Event | None) -> Message | None:
    deadline = time.monotonic() + idle
    while not (stop and stop.is_set()):
        wait = min(idle, STOP_INTERVAL) if stop else idle
        for message in queue.receive(wait=wait, visibility=visibility):
            if not (stop and stop.is_set()):
                return message
            with contextlib.suppress(LeaseError):
                queue.hand_back(message)
        idle = deadline - time.monotonic()
        if idle <= 0:
            break
    return None


def consume(queue: Queue, handler: Callable[[Message], object], *, visibility: float = 30, idle: float = math.inf,
            stop: threading.Event | None = None, back_off: Callable[[int], float] = default_back_off) -> None:
    """Call `handler` for one message after another, and renew each lease for as long as the handler runs.

    A message is deleted if the handler returns, and rejected if it raises Reject. Any other Exception is logged, and
    the message comes again after `back_off(receive_count)` seconds. The loop ends when no message has come for `idle`
    seconds, or when `stop` is set.
    """
    with Leases(queue, visibility, back_off) as leases:
        while message := _next_message(queue, visibility, idle, stop):
            with leases.working_on(message):
                # Without this check the message would be deleted although its work has not run.
                if isinstance(handler(message), Awaitable):
                    raise TypeError("the handler is asynchronous, so it needs sqsq.aio.consume()")
