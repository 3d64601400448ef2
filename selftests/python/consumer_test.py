# SPDX-License-Identifier: GPL-2.0
"""sqsq.consume()."""

import threading
import time

import sqsq
from helpers import QueueTest, await_figure


def raising(exception):
    def handler(message):
        raise exception
    return handler


class Consumer(QueueTest):
    def test_a_message_is_deleted_once_its_handler_returns(self):
        seen, threads = [], threading.active_count()
        self.queue.send_batch(["a", "b"])
        with self.takes(5):
            sqsq.consume(self.queue, lambda message: seen.append((message.text, self.queue.stat()["deleted"])), idle=5)
        self.assertEqual(seen, [("a", 0), ("b", 1)])
        self.assert_figures(self.queue, deleted=2)
        self.assertLessEqual(threading.active_count(), threads)

    def test_a_lease_lasts_as_long_as_its_handler(self):
        self.queue.send("x")
        sqsq.consume(self.queue, lambda message: time.sleep(20), visibility=3, idle=0)
        self.assert_figures(self.queue, received=1, leases_expired=0, deleted=1, late_deletes=0)

    def test_failures_back_off_until_the_last_delivery(self):
        dead, times = self.open("dead", create=True), []
        self.queue.set(dlq="dead", max_receives=4)
        self.queue.send("x")

        def handler(message):
            times.append(time.monotonic())
            raise RuntimeError("the database is down")

        with self.assertLogs("sqsq") as logs:
            sqsq.consume(self.queue, handler, idle=5)
        self.assertEqual([round(moment - times[0]) for moment in times], [0, 1, 3, 7])
        self.assertIn("the database is down", logs.output[3])
        self.assert_figures(dead, visible=1)

    def test_a_rejected_message_is_not_tried_again(self):
        self.queue.send("x")
        with self.assertLogs("sqsq") as logs:
            sqsq.consume(self.queue, raising(sqsq.Reject("not JSON")), idle=5)
        self.assertIn("not JSON", logs.output[0])
        self.assert_figures(self.queue, received=1, held=1)

    def test_ctrl_c_in_a_handler_releases_its_message(self):
        self.queue.send("x")
        self.assertRaises(KeyboardInterrupt, sqsq.consume, self.queue, raising(KeyboardInterrupt))
        self.assert_figures(self.queue, visible=1)

    def test_a_lost_lease_is_reported_and_the_loop_goes_on(self):
        queue, counts = self.open("orders.fifo", create=True), []
        queue.send("x", group="g", dedup_id="1")

        def handler(message):
            counts.append(message.receive_count)
            if message.receive_count == 1:
                queue.change_visibility(message, 0)
                time.sleep(25)

        with self.assertLogs("sqsq") as logs:
            sqsq.consume(queue, handler, idle=0)
        self.assertEqual((counts, len(logs.output)), ([1, 2], 2))
        self.assert_figures(queue, deleted=1)

    def test_a_stop_lets_the_handler_finish(self):
        stop = threading.Event()
        self.queue.send_batch(["a", "b"])
        sqsq.consume(self.queue, lambda message: stop.set(), stop=stop)
        self.assert_figures(self.queue, received=1, deleted=1)

    def test_a_message_that_comes_after_a_stop_is_handed_back(self):
        stop = threading.Event()
        future = self.in_thread(sqsq.consume, self.queue, print, stop=stop)
        await_figure(self.queue, "waiting_receivers", 1)
        stop.set()
        self.queue.send("x")
        future.result()
        self.assert_figures(self.queue, received=1)
        self.assertEqual(self.queue.receive()[0].receive_count, 1)

    def test_a_stop_ends_an_idle_loop(self):
        stop = threading.Event()
        self.on_signal(stop.set, 4.5)
        with self.takes(5):
            sqsq.consume(self.queue, print, stop=stop)

    def test_an_asynchronous_handler_loses_no_message(self):
        async def handler(message):
            pass

        self.queue.send("x")
        with self.assertLogs("sqsq") as logs, self.assertWarnsRegex(RuntimeWarning, "never awaited"):
            sqsq.consume(self.queue, handler, idle=0)
        self.assertIn("needs sqsq.aio.consume()", logs.output[0])
        self.assert_figures(self.queue, deleted=0)
