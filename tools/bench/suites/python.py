# SPDX-License-Identifier: GPL-2.0
"""What a message costs a Python program, through sqsq and through multiprocessing.Queue.

One process sends a burst of 64-byte messages and then takes them all. sqsq's figures include the delete.
"""

import argparse
import json
import multiprocessing
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import sqsq

BODY_SIZE = 64
MESSAGES = 3200
# A backlog saves multiprocessing.Queue switches to its feeder thread, so each case runs with and without one.
DEPTHS = 0, 640

#: Sends and takes so many batches of these bodies, and returns the last body that it took.
Burst = Callable[[int, list[bytes]], bytes]


def multiprocessing_singly(queue: "multiprocessing.Queue[bytes]") -> Burst:
    def burst(count: int, bodies: list[bytes]) -> bytes:
        for body in bodies * count:
            queue.put(body)
        for _ in range(count * len(bodies)):
            body = queue.get()
        return body
    return burst


def multiprocessing_lists(queue: "multiprocessing.Queue[list[bytes]]") -> Burst:
    def burst(count: int, bodies: list[bytes]) -> bytes:
        for _ in range(count):
            queue.put(bodies)
        for _ in range(count):
            for body in queue.get():
                pass
        return body
    return burst


def sqsq_singly(queue: sqsq.Queue) -> Burst:
    def burst(count: int, bodies: list[bytes]) -> bytes:
        for body in bodies * count:
            queue.send(body)
        for _ in range(count * len(bodies)):
            [message] = queue.receive()
            body = message.body
            queue.delete(message)
        return body
    return burst


def sqsq_batches(queue: sqsq.Queue) -> Burst:
    def burst(count: int, bodies: list[bytes]) -> bytes:
        for _ in range(count):
            queue.send_batch(bodies)
        for _ in range(count):
            messages = queue.receive(len(bodies))
            for message in messages:
                body = message.body
            queue.delete(messages)
        return body
    return burst


def cases(queue: sqsq.Queue) -> Iterator[tuple[str, int, Burst]]:
    for batch in 1, 10, 64:
        yield "sqsq", batch, sqsq_batches(queue) if batch > 1 else sqsq_singly(queue)
        # multiprocessing has no call for a batch. A program can put a list, but then one consumer gets all of it.
        yield "multiprocessing.Queue", batch, multiprocessing_singly(multiprocessing.Queue())
        if batch > 1:
            yield "multiprocessing.Queue, of lists", batch, multiprocessing_lists(multiprocessing.Queue())


def measure(burst: Burst, batch: int, depth: int) -> float:
    """Returns the CPU time of all threads for each message."""
    # The bodies differ, since pickle would write a repeated one only once.
    bodies = [number.to_bytes(BODY_SIZE, "little") for number in range(batch)]
    count = max(depth // batch, 1)
    # The first burst starts threads and fills caches.
    burst(count, bodies)
    start = time.process_time_ns()
    for _ in range(MESSAGES // (count * batch)):
        if burst(count, bodies) != bodies[-1]:
            raise RuntimeError("a burst ended with the wrong message")
    return (time.process_time_ns() - start) / MESSAGES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object a row")
    as_json = parser.parse_args().json
    job = Path("/rig/job")
    unit = "instructions" if job.exists() and job.read_text().startswith("count=true") else "ns"
    if not as_json:
        print(f"{'case':32}{'batch':>6}{'depth':>6}{unit:>14}")
    with sqsq.Queue("sqsq-bench-python", temporary=True) as queue:
        for case, batch, burst in cases(queue):
            for depth in DEPTHS:
                cost = measure(burst, batch, depth)
                row = {"suite": "python", "case": case, "batch": batch, "depth": depth, "time": cost, "unit": unit}
                print(json.dumps(row) if as_json else f"{case:32}{batch:6}{depth:6}{cost:14,.0f}")


main()
