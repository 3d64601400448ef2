# SPDX-License-Identifier: GPL-2.0
"""sqsq.aio."""

import asyncio
import functools
import threading

import sqsq
from helpers import FOREVER, LARGE_BODY, SMALL, QueueTest, bodies, causes, fill
from sqsq import Outgoing, aio


def with_async_queue(test):
    @functools.wraps(test)
    def run(self):
        async def main():
            async with aio.Queue("jobs") as queue:
                await test(self, queue)
        asyncio.run(main())
    return run


async def start(coroutine):
    """Returns a task that has run until it has to wait. Skipped time passes only once all are idle."""
    task = asyncio.create_task(coroutine)
    await asyncio.sleep(1)
    assert not task.done()
    return task


class Asyncio(QueueTest):
    @with_async_queue
    async def test_waiting_tasks_each_get_a_message_and_use_no_cpu(self, queue):
        tasks = [await start(queue.receive(wait=FOREVER)) for _ in range(3)]
        self.assert_figures(queue, empty_receives=3)
        await queue.send_batch(["a", "b"])
        await queue.post("c")
        self.assertEqual([bodies(await task) for task in tasks], [[b"a"], [b"b"], [b"c"]])

    @with_async_queue
    async def test_a_wait_is_the_callers_or_else_the_queues(self, queue):
        queue.set(wait=3)
        for wait, seconds in (None, 3), (2, 2), (0, 0):
            with self.takes(seconds):
                self.assertEqual(await queue.receive(wait=wait), [])

    @with_async_queue
    async def test_a_canceled_receive_takes_nothing_and_holds_up_nobody(self, queue):
        first, second = [await start(queue.receive(wait=FOREVER)) for _ in range(2)]
        await queue.send("x")
        first.cancel()
        self.assertEqual((await second)[0].receive_count, 1)

    @with_async_queue
    async def test_a_wait_bears_max_in_flight_and_the_fault_empty(self, queue):
        queue.set(max_in_flight=1, chaos={"empty": 100})
        await queue.send_batch(["a", "b"])
        first = await queue.receive(wait=1)
        task = await start(queue.receive(wait=FOREVER))
        queue.delete(first)
        self.assertEqual(bodies(first + await task), [b"a", b"b"])

    @with_async_queue
    async def test_a_close_or_a_destroy_ends_a_wait(self, queue):
        async with aio.Queue("jobs") as other:
            closed, destroyed = await start(other.receive(wait=FOREVER)), await start(queue.receive(wait=FOREVER))
        with self.fails(sqsq.ClosedError, None):
            await closed
        self.queue.destroy()
        with self.fails(sqsq.Error, "DESTROYED"):
            await destroyed

    @with_async_queue
    async def test_a_send_waits_for_room(self, queue):
        queue.set(max_bytes=SMALL)
        fill(self.queue)
        with self.takes(2), self.fails(sqsq.FullError, "FULL"):
            await queue.send(LARGE_BODY, wait=2)
        task = await start(queue.send(LARGE_BODY, wait=FOREVER))
        queue.purge()
        self.assertEqual((await task).id, (await queue.receive())[0].id)

    @with_async_queue
    async def test_a_batch_larger_than_the_queue_goes_in_order(self, _):
        batch, received = [bytes([number]) + LARGE_BODY for number in range(30)], []
        async with aio.Queue("small.fifo", create=True, dedup="off", max_bytes=SMALL) as queue:
            task = await start(queue.send_batch((Outgoing(body, "g") for body in batch), wait=FOREVER))
            while len(received) < len(batch):
                messages = await queue.receive(3, wait=FOREVER)
                received += bodies(messages)
                queue.delete(messages)
        self.assertEqual(received, batch)
        self.assertEqual([sent.sequence for sent in await task], list(range(1, 31)))

    @with_async_queue
    async def test_a_bad_batch_does_not_wait(self, queue):
        with self.fails(sqsq.Error, "GROUP") as caught:
            await queue.send_batch(["a", Outgoing("b", ""), "c"], wait=FOREVER)
        self.assertEqual(causes(caught.exception), ["ok", "GROUP", "ok"])
        with self.assertRaisesRegex(TypeError, "not one message"):
            await queue.send_batch("abc")

    @with_async_queue
    async def test_a_send_to_a_sync_queue_runs_in_another_thread(self, queue):
        threads = []

        class Attributes(dict):
            def items(self):
                threads.append(threading.current_thread())
                return []

        await queue.send("x", attributes=Attributes())
        queue.set(durability="sync")
        with self.fails(sqsq.Error, "NO_KEEPER"):
            await queue.send("x", attributes=Attributes())
        self.assertEqual([thread is threading.main_thread() for thread in threads], [True, False])

    @with_async_queue
    async def test_an_exchange(self, queue):
        await queue.send("x")
        messages = await queue.receive()
        async with aio.Queue("next", create=True) as target:
            await queue.exchange(delete=messages, send={target: messages})
            self.assertEqual(bodies(await target.receive()), [b"x"])
        self.assert_figures(queue, deleted=1)

    @with_async_queue
    async def test_the_consumer_runs_handlers_side_by_side_and_renews_their_leases(self, queue):
        await queue.send_batch(["x"] * 6)
        with self.takes(20.1):
            await aio.consume(queue, lambda message: asyncio.sleep(10), concurrency=3, visibility=3, idle=0)
        self.assert_figures(queue, received=6, deleted=6, leases_expired=0)

    @with_async_queue
    async def test_the_consumer_drains_a_fifo_group_in_order_despite_a_failure(self, _):
        seen = []

        async def handler(message):
            seen.append(message.text)
            await asyncio.sleep(3)
            if seen == ["a"]:
                raise RuntimeError

        async with aio.Queue("orders.fifo", create=True, dedup="off") as queue:
            await queue.send_batch(Outgoing(body, "g") for body in "abc")
            with self.assertLogs("sqsq"):
                await aio.consume(queue, handler, concurrency=2, idle=0, back_off=lambda count: 0)
        self.assertEqual(seen, ["a", "a", "b", "c"])

    @with_async_queue
    async def test_a_stop_lets_handlers_finish_and_a_cancel_releases_their_messages(self, queue):
        stop = asyncio.Event()
        await queue.send_batch(["x"] * 4)
        task = await start(aio.consume(queue, lambda message: asyncio.sleep(10), concurrency=2, stop=stop))
        stop.set()
        await task
        self.assert_figures(queue, deleted=2, visible=2)
        task = await start(aio.consume(queue, lambda message: asyncio.sleep(10), concurrency=2))
        task.cancel()
        await asyncio.wait([task])
        self.assert_figures(queue, received=4, deleted=2, visible=2)

    @with_async_queue
    async def test_the_consumer_raises_the_queues_own_error(self, queue):
        task = await start(aio.consume(queue, print))
        self.queue.destroy()
        with self.fails(sqsq.Error, "DESTROYED"):
            await task
