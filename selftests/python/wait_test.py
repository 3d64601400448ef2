# SPDX-License-Identifier: GPL-2.0
"""Waits, and the signals, closes and forks that come during them."""

import os
import signal
import subprocess
import sys
import time

import sqsq
from helpers import FOREVER, LARGE_BODY, SMALL, QueueTest, await_figure, bodies, causes, fill, in_child


class Waits(QueueTest):
    def waiting_receive(self, queue):
        waiting = queue.stat()["waiting_receivers"]
        future = self.in_thread(queue.receive, wait=FOREVER)
        await_figure(queue, "waiting_receivers", waiting + 1)
        return future

    def full_queue(self):
        queue = self.open("full", create=True, max_bytes=SMALL)
        fill(queue)
        return queue

    def test_other_threads_run_during_a_wait(self):
        future = self.waiting_receive(self.queue)
        self.queue.send("x")
        self.assertEqual(bodies(future.result()), [b"x"])

    def test_ctrl_c_ends_every_kind_of_wait(self):
        full = self.full_queue()

        def press_ctrl_c(figure):
            await_figure(self.queue if figure == "waiting_receivers" else full, figure, 1)
            os.kill(os.getpid(), signal.SIGINT)

        for figure, call in [
            ("waiting_receivers", lambda: self.queue.receive(wait=FOREVER)),
            ("waiting_receivers", lambda: self.queue.exchange(receive=1, wait=FOREVER)),
            ("waiting_senders", lambda: full.send(LARGE_BODY, wait=FOREVER)),
            ("waiting_senders", lambda: full.post(LARGE_BODY, wait=FOREVER)),
            ("waiting_senders", lambda: full.send_batch([LARGE_BODY] * 2, wait=FOREVER)),
            ("waiting_senders", lambda: self.queue.exchange(send={full: [LARGE_BODY]}, room_wait=FOREVER)),
        ]:
            self.in_thread(press_ctrl_c, figure)
            self.assertRaises(KeyboardInterrupt, call)

    def test_other_signals_neither_end_nor_prolong_a_wait(self):
        full, signals = self.full_queue(), []
        self.queue.set(wait=3)
        self.on_signal(lambda: signals.append(1), 0.7, 0.7)
        with self.takes(2):
            self.assertEqual(self.queue.receive(wait=2), [])
        with self.takes(3):
            self.assertEqual(self.queue.receive(), [])
        with self.takes(2), self.fails(sqsq.FullError, "FULL"):
            full.send(LARGE_BODY, wait=2)
        self.assertGreater(len(signals), 8)

    def test_an_interrupted_batch_sends_each_message_once_and_in_order(self):
        queue, received = self.open("small", create=True, max_bytes=SMALL), []
        batch = [bytes([number]) + LARGE_BODY for number in range(30)]

        def make_room():
            messages = queue.receive(100)
            received.extend(bodies(messages))
            queue.delete(messages)

        self.on_signal(make_room, 1, 1)
        self.assertEqual([sent.sequence for sent in queue.send_batch(batch, wait=FOREVER)], list(range(1, 31)))
        self.assertTrue(received)
        make_room()
        self.assertEqual(received, batch)

    def test_a_close_ends_the_waits_of_other_threads(self):
        queue = self.open("reply", temporary=True)
        futures = [self.waiting_receive(queue) for _ in range(3)]
        queue.close()
        self.assertEqual(sqsq.list_queues(), ["jobs"])
        for future in futures:
            self.assertRaises(sqsq.ClosedError, future.result)

    def test_a_batch_that_a_close_ends_tells_what_was_sent(self):
        queue = self.open("small", create=True, max_bytes=SMALL)
        future = self.in_thread(queue.send_batch, [LARGE_BODY] * 30, wait=FOREVER)
        await_figure(queue, "waiting_senders", 1)
        sent = queue.stat()["sent"]
        queue.close()
        self.assertIsInstance(future.exception(), sqsq.ClosedError)
        self.assertEqual(causes(future.exception()), ["ok"] * sent + [None] * (30 - sent))

    def test_a_signal_handler_may_close_the_queue(self):
        self.on_signal(self.queue.close, 1)
        self.assertRaises(sqsq.ClosedError, self.queue.receive, wait=FOREVER)

    def test_closing_the_source_of_an_exchange_spares_the_waits_on_its_target(self):
        full = self.full_queue()
        exchange = self.in_thread(self.queue.exchange, send={full: [LARGE_BODY]}, room_wait=FOREVER)
        send = self.in_thread(full.send, LARGE_BODY, wait=FOREVER)
        await_figure(full, "waiting_senders", 2)
        self.queue.close()
        self.assertRaises(sqsq.ClosedError, exchange.result)
        await_figure(full, "waiting_senders", 1)
        full.purge()
        self.assertFalse(send.result().duplicate)

    def test_a_childs_close_spares_its_parents_wait(self):
        future = self.waiting_receive(self.queue)

        def send_and_close():
            self.queue.post("later", delay=1)
            self.queue.close()

        self.assertTrue(in_child(send_and_close)())
        self.assertEqual(bodies(future.result()), [b"later"])

    def test_a_parents_close_spares_its_childs_wait(self):
        child = in_child(lambda: self.assertEqual(bodies(self.queue.receive(wait=FOREVER)), [b"x"]))
        await_figure(self.queue, "waiting_receivers", 1)
        future = self.waiting_receive(self.queue)
        self.queue.close()
        self.assertRaises(sqsq.ClosedError, future.result)
        other = self.open("jobs")
        await_figure(other, "waiting_receivers", 1)
        other.send("x")
        self.assertTrue(child())

    def test_python_exits_while_a_daemon_thread_waits(self):
        subprocess.check_call([sys.executable, "-c", """if True:
            import sqsq, threading, time
            class Closer:
                def __init__(self, queue): self.queue = queue
                def __del__(self): self.queue.close(); self.queue = None; other.send("closed")
            other, closer = sqsq.Queue("jobs"), Closer(sqsq.Queue("jobs"))
            threading.Thread(target=closer.queue.receive, kwargs={"wait": 1e9}, daemon=True).start()
            while not other.stat()["waiting_receivers"]:
                time.sleep(0.001)
        """])
        self.assert_figures(self.queue, sent=1)

    def test_rebind_outlives_a_dump_and_restore_and_a_close_ends_its_wait(self):
        patient, closing = self.open("jobs", rebind=True), self.open("jobs", rebind=True)
        futures = [self.waiting_receive(queue) for queue in (patient, closing)]
        subprocess.check_call(["sqsq", "dump", "--evacuate", "/tmp/jobs.dump"])
        time.sleep(1)
        closing.close()
        self.assertRaises(sqsq.ClosedError, futures[1].result)
        subprocess.check_call(["sqsq", "restore", "/tmp/jobs.dump"])
        self.open("jobs").send("x")
        self.assertEqual(bodies(futures[0].result()), [b"x"])
