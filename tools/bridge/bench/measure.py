# SPDX-License-Identifier: GPL-2.0
"""Usage: measure.py ENDPOINT [CASE]...

Runs in the guest. Each forwarder runs until it has moved its first messages, and is then watched for
a while: the local queue counts the messages, and the kernel the process's user and system time.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CASES = ["push", "push.fifo", "pull", "pull.fifo"]
THREADS = [4, 16, 64]
WARM_UP_MESSAGES, SECONDS = 1000, 10
BACKLOG, GROUPS = 400_000, 1000
ENVIRONMENT = {**os.environ, "AWS_ACCESS_KEY_ID": "TESTKEY", "AWS_SECRET_ACCESS_KEY": "test-secret",
               "AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}


class Reading(NamedTuple):
    seconds: float
    messages: int
    cpu_seconds: float


class Result(NamedTuple):
    per_second: float
    cpu_us: float
    label: str


def sqsq(*arguments: str, lines: bytes = b"") -> bytes:
    return subprocess.run(["sqsq", *arguments], input=lines, stdout=subprocess.PIPE, check=True).stdout


def figure(case: str, name: str) -> int:
    return int(json.loads(sqsq("stat", case, "--json"))[name])


def fill(case: str) -> None:
    """Tops the queue up with messages of 256 bytes that have one attribute."""
    line = b'{"group":%d,"padding":"%s"}\n'
    round_of_groups = b"".join(line % (1000 + group, b"x" * 229) for group in range(GROUPS))
    sqsq("send", case, "--lines", "--attr", "kind=order", *(["--group-field", "group"] * case.endswith(".fifo")),
         lines=round_of_groups * ((BACKLOG - figure(case, "visible")) // GROUPS))


def read(case: str, process: subprocess.Popen[bytes]) -> Reading:
    if process.poll() is not None:
        sys.exit(f"{case}: the forwarder has ended")
    messages = figure(case, "deleted" if case.startswith("push") else "sent")
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return Reading(time.monotonic(), messages, (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"))


def measure(case: str, label: str, program: list[str], *more: str) -> Result:
    direction = case.split(".")[0]
    if direction == "push":
        fill(case)
    with subprocess.Popen([*program, direction, case, f"{endpoint}/000000000000/{case}", *more],
                          env=ENVIRONMENT) as process:
        warm = read(case, process).messages + WARM_UP_MESSAGES
        while (first := read(case, process)).messages < warm:
            time.sleep(1)
        time.sleep(SECONDS)
        last = read(case, process)
        process.kill()
    if not figure(case, "visible") or figure(case, "refused_full"):
        sys.exit(f"{case}: the queue ran empty or full, so the figure would be wrong")
    messages = last.messages - first.messages
    result = Result(messages / (last.seconds - first.seconds), 1e6 * (last.cpu_seconds - first.cpu_seconds) / messages,
                    label)
    print(f"{case:10} {label:18} {result.per_second:8.0f} messages/s {result.cpu_us:8.1f} us of CPU each", flush=True)
    return result


endpoint, *cases = sys.argv[1:]
for case in cases or CASES:
    if case not in CASES:
        sys.exit(f"there is no case {case}; there are {', '.join(CASES)}")
    sqsq("create", case, "--max-bytes", "512M", *(["--dedup", "off"] * (case == "push.fifo")))
    peers = [measure(case, f"boto3, {count} threads", [sys.executable, "forwarder.py"], str(count))
             for count in THREADS]
    ours, fastest = measure(case, "sqsq-bridge", ["sqsq-bridge"]), max(peers)
    print(f"{case:10} {ours.per_second / fastest.per_second:.1f}x the messages a second of {fastest.label} (target 2x), "
          f"for 1/{min(peer.cpu_us for peer in peers) / ours.cpu_us:.1f} of the least CPU (target 1/10)\n", flush=True)
    sqsq("destroy", case)
