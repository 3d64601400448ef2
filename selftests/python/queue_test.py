# SPDX-License-Identifier: GPL-2.0
"""Opening and managing queues, and the exceptions."""

import errno
import math
import os
import pickle
import select
import subprocess

import sqsq
from helpers import QueueTest, in_child


class Queues(QueueTest):
    def test_the_wheel_has_the_version_of_the_command_and_its_types(self):
        self.assertEqual(subprocess.check_output(["sqsq", "--version"], text=True), f"sqsq {sqsq.__version__}\n")
        folder = os.path.dirname(sqsq.__file__)
        self.assertLessEqual({"py.typed", "_sqsq.pyi"}, set(os.listdir(folder)))
        self.assertIn(f"sqsq-{sqsq.__version__}.dist-info", os.listdir(os.path.dirname(folder)))

    def test_a_with_block_closes_the_descriptor(self):
        with sqsq.Queue("reply", temporary=True) as queue:
            self.assertEqual(sqsq.list_queues(), ["jobs", "reply"])
        self.assertEqual(sqsq.list_queues(), ["jobs"])
        self.assertTrue(queue.closed)
        queue.close()
        for call in queue.receive, queue.stat, queue.fileno, queue.__enter__, lambda: queue.send("x"):
            with self.assertRaisesRegex(sqsq.ClosedError, "the queue is closed: 'reply'"):
                call()

    def test_the_last_reference_closes_it_too(self):
        self.queue.send("x")
        self.assertTrue(sqsq.Queue("jobs", release_on_close=True).receive())
        self.assertEqual(self.queue.receive()[0].flags, {"holder-closed"})

    def test_an_error_has_its_class_errno_cause_and_queue(self):
        with self.fails(FileNotFoundError, "NO_QUEUE") as caught:
            sqsq.Queue("missing")
        for error in caught.exception, pickle.loads(pickle.dumps(caught.exception)):
            self.assertIsInstance(error, sqsq.NoQueueError)
            self.assertEqual((error.errno, error.cause), (errno.ENOENT, "NO_QUEUE"))
            self.assertEqual(str(error), "[Errno 2] there is no such queue: 'missing'")
        with self.fails(sqsq.ExistsError, "EXISTS"):
            sqsq.Queue("jobs", exclusive=True)
        with self.fails(sqsq.Error, "NAME"):
            sqsq.Queue("größe", create=True)
        with self.fails(sqsq.DeniedError, "DENIED"):
            self.open("jobs", read=True).send("x")
        self.queue.destroy()
        with self.fails(sqsq.Error, "DESTROYED") as caught:
            self.queue.send("x")
        self.assertEqual(caught.exception.errno, errno.EIDRM)

    def test_without_the_device_an_error_has_only_an_errno(self):
        def open_elsewhere():
            os.chroot("/proc")
            with self.fails(sqsq.Error, None) as caught:
                sqsq.Queue("jobs")
            self.assertEqual(caught.exception.errno, errno.ENODEV)

        self.assertTrue(in_child(open_elsewhere)())

    def test_every_setting_reads_back_as_it_was_given(self):
        self.open("dead.fifo", create=True)
        settings = dict(
            visibility=1.5, wait=math.inf, delay=0.25, retention=3600, dedup="body", dedup_window=60, dedup_scope="group",
            dlq="dead.fifo", max_receives=3, on_poison="hold", max_message=1000, max_in_flight=7, max_bytes=1 << 20,
            mode=0o640, gid=900, durability="memory", chaos={"empty": 20, "redeliver": 5, "seed": 2 ** 32 - 1}, rules="sqs")
        queue = self.open("orders.fifo", create=True, **settings)
        self.assertEqual(queue.settings(), settings)
        changes = dict(visibility=0, dlq=None, max_receives=None, chaos=None)
        queue.set(**changes)
        self.assertEqual(queue.settings(), settings | changes)

    def test_a_bad_setting_is_named_and_changes_nothing(self):
        before = self.queue.settings()
        for kind, text, settings in [
            (TypeError, "no option or setting named 'visiblity'", dict(visiblity=1)),
            (ValueError, "dedup cannot be 'on'", dict(dedup="on")),
            (ValueError, "mode cannot be -1", dict(mode=-1)),
            (ValueError, "retention cannot be None", dict(retention=None)),
            (ValueError, "not nan", dict(delay=math.nan)),
            (ValueError, "chaos cannot be", dict(chaos={"fire": 1})),
            (ValueError, "empty cannot be 256", dict(chaos={"empty": 256})),
            (sqsq.Error, "a queue name is", dict(dlq="x" * 200)),
            (sqsq.Error, "a visibility is 0 to 12 hours", dict(visibility=1e30)),
        ]:
            with self.assertRaisesRegex(kind, text):
                self.queue.set(wait=1, **settings)
        self.assertEqual(self.queue.settings(), before)
        with self.assertRaisesRegex(ValueError, "settings need create=True"):
            sqsq.Queue("jobs", visibility=1)

    def test_the_list_has_more_queues_than_a_page(self):
        names = [f"q{number:03}" for number in range(130)]
        for name in names:
            sqsq.Queue(name, create=True).close()
        self.assertEqual(sqsq.list_queues(), ["jobs"] + names)

    def test_select_takes_a_queue(self):
        self.queue.send("x")
        self.assertEqual(select.select([self.queue], [], [], 0)[0], [self.queue])
        self.queue.purge()
        self.assertEqual(select.select([self.queue], [], [], 0)[0], [])
