# SPDX-License-Identifier: GPL-2.0
"""Sending, receiving, leases and the exchange."""

import contextlib
import gc
import json
import subprocess
import sys
import time

import sqsq
from helpers import LARGE_BODY, SMALL, QueueTest, bodies, causes, fill
from sqsq import Outgoing


class Messages(QueueTest):
    def test_bodies_of_every_kind_arrive_and_outlast_the_queue(self):
        large = bytes(range(256)) * 1000
        self.queue.send_batch([b"", b"a\0b", "größe", bytearray(b"array"), memoryview(b"v-i-e-w")[::2]])
        self.queue.send(large, group="tenant", attributes={"k": "v"})
        messages = []
        while more := self.queue.receive(100):
            messages += more
        self.queue.close()
        messages.sort(key=lambda message: message.sequence)
        self.assertEqual(bodies(messages), [b"", b"a\0b", "größe".encode(), b"array", b"view", large])
        self.assertEqual((messages[2].text, messages[2].group, messages[2].attributes), ("größe", None, {}))
        self.assertEqual((messages[5].group, messages[5].attributes), ("tenant", {"k": "v"}))

    def test_a_message_has_the_fields_that_the_command_sees(self):
        queue = self.open("orders.fifo", create=True)
        sent = queue.send("paid", group="order-17", dedup_id="event-2")
        again = queue.send("paid", group="order-17", dedup_id="event-2")
        self.assertEqual((sent.duplicate, again.duplicate, again.id, again.sequence), (False, True, sent.id, 1))
        [message] = queue.receive()
        seen = json.loads(subprocess.check_output(["sqsq", "peek", "orders.fifo", "--json"]))
        for field in "id", "group", "dedup_id", "sequence", "sent_ns", "first_received_ns", "receive_count", "sender_uid":
            self.assertEqual(str(getattr(message, field)), str(seen[field]), field)
        subprocess.check_call(["sqsq", "delete", "orders.fifo", message.handle])
        self.assert_figures(queue, sent=1, duplicates=1, deleted=1)

    def test_attributes_keep_their_types_and_bytes(self):
        self.queue.send("x", attributes={"naïve": "é", "blob": b"a\0b", "n": ("Number", "12"), "odd": ("String", b"\xff")})
        [message] = self.queue.receive()
        self.assertEqual(message.attributes, {"naïve": "é", "blob": b"a\0b", "n": "12", "odd": "\udcff"})
        self.assertEqual(message.attribute_types, {"naïve": "String", "blob": "Binary", "n": "Number", "odd": "String"})

    def test_a_received_message_can_be_sent_on(self):
        queue = self.open("orders.fifo", create=True)
        self.queue.send("x", group="g", attributes={"n": ("Number", "1")})
        [message] = self.queue.receive()
        queue.send_batch([Outgoing(message, dedup_id="1"), Outgoing(message, dedup_id="2", attributes={"other": "2"})])
        self.assertEqual([(copy.body, copy.group, copy.attribute_types) for copy in queue.receive(2)],
                         [(b"x", "g", {"n": "Number"}), (b"x", "g", {"other": "String"})])

    def test_bad_arguments_are_named_and_send_nothing(self):
        send, send_batch = self.queue.send, self.queue.send_batch
        for kind, text, call in [
            (TypeError, "a body must be bytes or a str", lambda: send(5)),
            (TypeError, "a body must be bytes or a str", lambda: send_batch(["fine", None])),
            (TypeError, "not one message", lambda: send_batch("abc")),
            (TypeError, "not one message", lambda: send_batch(Outgoing("a", "b", "c"))),
            (ValueError, "a group must not have a NUL", lambda: send("x", group="a\0b")),
            (TypeError, "attributes must be a mapping", lambda: send("x", attributes=["a"])),
            (TypeError, "an attribute's value must be", lambda: send("x", attributes={"n": 1})),
            (UnicodeEncodeError, "surrogates", lambda: send("\udcff")),
            (ValueError, "0 or more seconds, not -1", lambda: send("x", delay=-1)),
            (sqsq.Error, "a group is 1 to 128", lambda: send("x", group="")),
            (sqsq.Error, "1 to 1024 entries", lambda: send_batch([b""] * 1025)),
            (sqsq.Error, "1 to 1024 entries", lambda: self.queue.receive(0)),
            (sqsq.Error, "1 to 1024 entries", lambda: self.queue.receive(-1)),
            (sqsq.Error, "the handle is invalid", lambda: self.queue.delete("nonsense")),
            (TypeError, "must be a number", lambda: self.queue.back_off([], None)),
            (TypeError, "must map each Queue", lambda: self.queue.exchange(send={"jobs": ["x"]})),
            (TypeError, "cannot create", sqsq.Message),
        ]:
            with self.assertRaisesRegex(kind, text):
                call()
        self.assert_figures(self.queue, sent=0)

    def test_an_empty_batch_does_nothing(self):
        self.assertEqual(self.queue.send_batch([]), [])
        self.queue.delete(self.queue.receive())
        self.assert_figures(self.queue, sent=0, deleted=0)

    def test_a_batch_that_fails_in_part_tells_what_was_sent(self):
        queue = self.open("orders.fifo", create=True, dedup="off")
        with self.fails(sqsq.Error, "NEED_GROUP") as caught:
            queue.send_batch([Outgoing("a", "g"), "b", Outgoing("c", "g")])
        self.assertEqual(causes(caught.exception), ["ok", "NEED_GROUP", "NOT_TRIED"])
        self.assertEqual([message.id for message in queue.receive(3)], [caught.exception.results[0].id])

    def test_a_delay_of_zero_replaces_the_queues(self):
        self.queue.set(delay=60)
        self.queue.send_batch([Outgoing("soon", delay=2), Outgoing("now", delay=0), "late"])
        self.assertEqual(bodies(self.queue.receive(3)), [b"now"])
        with self.takes(2):
            self.assertEqual(bodies(self.queue.receive(3, wait=10)), [b"soon"])

    def test_posts_arrive_in_order(self):
        for number in range(1000):
            self.queue.post(str(number))
        self.assertEqual([int(message.body) for message in self.queue.receive(1024)], list(range(1000)))

    def test_the_options_of_a_receive(self):
        queue = self.open("orders.fifo", create=True, dedup="off")
        queue.send_batch(Outgoing(body, body[0]) for body in ["a1", "a2", "b1"])
        first = queue.receive(3, one_per_group=True, attempt_id="try", visibility=5)
        self.assertEqual(bodies(first), [b"a1", b"b1"])
        self.assertEqual(queue.receive(3, attempt_id="try", visibility=5)[0].handle, first[0].handle)
        with self.takes(5):
            self.assertEqual(queue.receive(wait=60)[0].flags, {"lease-expired"})

    def test_each_way_to_end_a_lease(self):
        self.queue.send("x")
        self.queue.hand_back(self.queue.receive())
        [message] = self.queue.receive()
        self.assertEqual(message.receive_count, 1)
        self.queue.change_visibility(message.handle, 0)
        with sqsq.Queue("jobs", release_on_close=True) as other:
            other.back_off(other.receive(), 7)
        with self.takes(7):
            [message] = self.queue.receive(wait=60)
        self.assertEqual(message.receive_count, 3)
        self.queue.reject(message)
        self.assert_figures(self.queue, held=1)

    def test_a_batch_of_leases_goes_on_past_a_stale_one(self):
        queue = self.open("orders.fifo", create=True, dedup="off")
        queue.send_batch([Outgoing("a", "a"), Outgoing("b", "b")])
        messages = queue.receive(visibility=1) + queue.receive()
        time.sleep(2)
        with self.fails(sqsq.LeaseError, "STALE") as caught:
            queue.delete(messages)
        self.assertEqual(causes(caught.exception), ["STALE", "ok"])
        self.assert_figures(queue, visible=1, deleted=1)

    def test_an_exchange_deletes_sends_and_receives(self):
        left, right = self.open("left", create=True), self.open("right", create=True)
        self.queue.send_batch(["a", "b"])
        [first] = self.queue.receive()
        rest = self.queue.exchange(delete=first, send={left: [first], right: ["1", "2"]}, receive=5)
        self.assertEqual(bodies(rest), [b"b"])
        self.assertEqual((bodies(left.receive(5)), bodies(right.receive(5))), ([b"a"], [b"1", b"2"]))
        self.assert_figures(self.queue, deleted=1)

    def test_an_exchange_that_fails_changes_nothing(self):
        full = self.open("full", create=True, max_bytes=SMALL)
        fill(full)
        self.queue.send("x")
        messages = self.queue.receive()
        with self.fails(sqsq.FullError, "FULL"), self.takes(3):
            self.queue.exchange(delete=messages, send={self.queue: ["y"], full: [LARGE_BODY]}, room_wait=3)
        with self.fails(sqsq.Error, "EXCHANGE"):
            self.queue.exchange(delete=messages, send={self.open("jobs"): ["y"] for _ in range(9)})
        self.assert_figures(self.queue, sent=1, in_flight=1)

    def test_no_call_leaks_objects(self):
        def use_everything():
            self.queue.send(bytearray(3), group="g", attributes={"a": "b", "c": ("Number", "1")}, delay=0)
            [sent] = self.queue.send_batch([Outgoing("x", attributes={"a": b"b"})])
            first, second = self.queue.receive(100)
            self.assertTrue(first.attributes and repr(first) and repr(sent) and not first.flags)
            self.queue.exchange(delete=[first], send={self.queue: [second]})
            self.queue.delete([second.handle, *self.queue.receive()])
            self.assertTrue(self.queue.stat() and self.queue.settings() and sqsq.list_queues())
            for call in (lambda: self.queue.send_batch([Outgoing("x", "")]), lambda: self.queue.reject([first]),
                         lambda: self.queue.send(bytearray(3), attributes={"a": 1}), lambda: sqsq.Queue("missing", read=1)):
                with contextlib.suppress(sqsq.Error, TypeError):
                    call()

        def blocks_after(rounds):
            for _ in range(rounds):
                use_everything()
            gc.collect()
            sys._clear_type_cache()
            return sys.getallocatedblocks()

        before = blocks_after(10)
        self.assertLess(blocks_after(100) - before, 50)
