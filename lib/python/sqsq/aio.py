# SPDX-License-Identifier: MIT
"""Queues for asyncio. A call that would wait lets the event loop watch the queue's descriptor instead."""

import asyncio
import functools
import math
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

from . import _sqsq
from ._consumer import Leases, default_back_off
from ._errors import Error, FullError
from ._outgoing import Attributes, Body, Outgoing
from ._sqsq import Message, Sent

__all__ = ["Queue", "consume"]

_T = TypeVar("_T")

# Unlike a receive with no wait at all, one with this wait neither fails at max-in-flight nor meets the fault `empty`.
_SHORTEST_WAIT = 1e-9
# While handlers run, a consumer waits at least this long for a message, so that a short `idle` is no busy loop.
_BUSY_WAIT = 0.1


def _deadline(wait: float) -> float:
    if not wait >= 0:
        raise ValueError(f"a duration is 0 or more seconds, not {wait!r}")
    return asyncio.get_running_loop().time() + wait


class _Readiness:
    """The tasks that wait for a descriptor to be readable, or those that wait for it to be writable."""

    def __init__(self, queue: _sqsq.Queue, writing: bool) -> None:
        self._queue = queue
        self._writing = writing
        # This is used as a set that keeps its order.
        self._waiters: dict[asyncio.Future[None], None] = {}

    def _wake_first(self) -> None:
        """The loop calls this again for as long as the descriptor is ready, so the tasks take turns."""
        waiter = next(iter(self._waiters))
        self._remove(waiter)
        if not waiter.done():
            waiter.set_result(None)

    def _remove(self, waiter: asyncio.Future[None]) -> None:
        if waiter not in self._waiters:
            return
        del self._waiters[waiter]
        if not self._waiters:
            loop = waiter.get_loop()
            (loop.remove_writer if self._writing else loop.remove_reader)(self._queue.fileno())

    def wake_all(self) -> None:
        while self._waiters:
            self._wake_first()

    async def wait(self, deadline: float) -> bool:
        """Return False if the deadline comes first."""
        loop = asyncio.get_running_loop()
        if loop.time() >= deadline:
            return False
        if not self._waiters:
            (loop.add_writer if self._writing else loop.add_reader)(self._queue.fileno(), self._wake_first)
        waiter = loop.create_future()
        self._waiters[waiter] = None
        try:
            await asyncio.wait([waiter], timeout=None if deadline == math.inf else deadline - loop.time())
        finally:
            self._remove(waiter)
        return waiter.done()


class Queue:
    """Like sqsq.Queue, for the tasks of one event loop. The methods that may wait are coroutines."""

    def __init__(self, name: str, /, **options: Any) -> None:
        if options.get("rebind"):
            raise ValueError("rebind would block the event loop while the queue is stopped")
        queue = self._queue = _sqsq.Queue(name, **{**options, "no_spin": True})
        self._readable = _Readiness(queue, writing=False)
        self._writable = _Readiness(queue, writing=True)
        self._is_sync = queue.settings()["durability"] == "sync"
        self.name = name
        # These never wait.
        self.delete = queue.delete
        self.reject = queue.reject
        self.hand_back = queue.hand_back
        self.change_visibility = queue.change_visibility
        self.back_off = queue.back_off
        self.stat = queue.stat
        self.settings = queue.settings
        self.purge = queue.purge
        self.destroy = queue.destroy

    def set(self, **settings: object) -> None:
        self._queue.set(**settings)
        self._is_sync = self.settings()["durability"] == "sync"

    @property
    def closed(self) -> bool:
        return self._queue.closed

    def close(self) -> None:
        """Close the descriptor. The tasks that are waiting on it get ClosedError."""
        self._readable.wake_all()
        self._writable.wake_all()
        self._queue.close()

    async def __aenter__(self) -> "Queue":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def receive(self, max: int = 1, *, wait: float | None = None, visibility: float | None = None,
                      one_per_group: bool = False, attempt_id: str | None = None) -> list[Message]:
        """Lease up to `max` messages. A receive that is canceled has taken none."""
        if wait is None:
            wait = self.settings()["wait"]
        deadline = _deadline(wait)
        # Otherwise a task that always finds messages would keep all the others from running.
        await asyncio.sleep(0)
        while True:
            messages = self._queue.receive(max, wait=wait and _SHORTEST_WAIT, visibility=visibility,
                                           one_per_group=one_per_group, attempt_id=attempt_id)
            if messages or not await self._readable.wait(deadline):
                return messages

    async def _send(self, call: Callable[[], _T], wait: float) -> _T:
        """Repeat `call` until it finds room or the wait is over."""
        deadline = _deadline(wait)
        while True:
            try:
                return await _run(call, self._is_sync)
            except FullError:
                if not await self._writable.wait(deadline):
                    raise

    async def send(self, body: Body, *, group: str | None = None, dedup_id: str | None = None,
                   attributes: Attributes | None = None, delay: float | None = None, wait: float = 0) -> Sent:
        return await self._send(functools.partial(self._queue.send, body, group=group, dedup_id=dedup_id,
                                                  attributes=attributes, delay=delay), wait)

    async def post(self, body: Body, *, group: str | None = None, dedup_id: str | None = None,
                   attributes: Attributes | None = None, delay: float | None = None, wait: float = 0) -> None:
        await self._send(functools.partial(self._queue.post, body, group=group, dedup_id=dedup_id,
                                           attributes=attributes, delay=delay), wait)

    async def send_batch(self, messages: Iterable[Body | Outgoing], *, wait: float = 0) -> list[Sent]:
        return await self._send(_Batch(self._queue, messages).send_rest, wait)

    async def exchange(self, *, delete: Message | str | Iterable[Message | str] | None = None,
                       send: Mapping["Queue", Iterable[Body | Outgoing]] | None = None) -> None:
        """Delete and send, all or nothing. It does not wait for room, and does not receive."""
        targets = send or {}
        outputs = {target._queue: messages for target, messages in targets.items()}
        await _run(functools.partial(self._queue.exchange, delete=delete, send=outputs),
                   any(queue._is_sync for queue in [self, *targets]))


async def _run(call: Callable[[], _T], waits_for_disk: bool) -> _T:
    """A send to a sync queue returns only once it is on disk, and the descriptor cannot signal that."""
    return await asyncio.to_thread(call) if waits_for_disk else call()


class _Batch:
    """A batch that is sent in several calls, as the queue finds room for it."""

    def __init__(self, queue: _sqsq.Queue, messages: Iterable[Body | Outgoing]) -> None:
        self._queue = queue
        # One message in place of a batch is passed on as it is, for the extension to refuse.
        is_one = isinstance(messages, (str, bytes, bytearray, memoryview, Outgoing))
        self._messages = cast(list[Body | Outgoing], messages) if is_one else list(messages)
        self._results: list[Sent | Error | None] = [None] * len(self._messages)
        self._unsent = list(range(len(self._messages)))

    def send_rest(self) -> list[Sent]:
        is_whole = len(self._unsent) == len(self._messages)
        messages = self._messages if is_whole else [self._messages[i] for i in self._unsent]
        try:
            outcomes: Iterable[Sent | Error | None] = self._queue.send_batch(messages)
        except Error as error:
            outcomes = error.results
        for i, outcome in zip(self._unsent, outcomes):
            self._results[i] = outcome
        failures = {i: result for i, result in enumerate(self._results) if isinstance(result, Error)}
        if not failures:
            return cast(list[Sent], self._results)
        # Waiting helps only if every failure is for lack of room, so any other one is raised in preference.
        lasting = [failure for failure in failures.values() if failure.cause not in ("FULL", "NOT_TRIED")]
        first = (lasting or list(failures.values()))[0]
        first.results = list(self._results)
        self._unsent = list(failures)
        raise first


async def consume(queue: Queue, handler: Callable[[Message], Awaitable[object]], *, concurrency: int = 1,
                  visibility: float = 30, idle: float = math.inf, stop: asyncio.Event | None = None,
                  back_off: Callable[[int], float] = default_back_off) -> None:
    """Like sqsq.consume(), with up to `concurrency` handlers at a time. Canceling it releases their messages."""
    if concurrency < 1:
        raise ValueError(f"concurrency must be at least 1, not {concurrency!r}")
    running: set[asyncio.Task[None]] = set()

    async def work(message: Message) -> None:
        with leases.working_on(message):
            await handler(message)

    async def take_messages() -> None:
        while True:
            while len(running) >= concurrency:
                await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            # The queue is not idle while a handler runs, since the rest of a FIFO group waits for it.
            is_busy = bool(running)
            messages = await queue.receive(wait=max(idle, _BUSY_WAIT) if is_busy else idle, visibility=visibility)
            if messages:
                task = tasks.create_task(work(messages[0]))
                running.add(task)
                task.add_done_callback(running.remove)
            elif not is_busy:
                return

    async def end_on_stop(event: asyncio.Event) -> None:
        await event.wait()
        taker.cancel()

    with Leases(queue._queue, visibility, back_off) as leases:
        try:
            async with asyncio.TaskGroup() as tasks:
                taker = tasks.create_task(take_messages())
                if stop:
                    watcher = tasks.create_task(end_on_stop(stop))
                    taker.add_done_callback(lambda _: watcher.cancel())
        except ExceptionGroup as group:
            # When the queue fails, every task meets the same error, so the first one says it all.
            raise group.exceptions[0] from None
