# SPDX-License-Identifier: GPL-2.0
"""The far end of the benchmark: it answers as SQS does, after a delay, and keeps no queue.

moto and the gateway would be slower than the forwarders that are measured. This takes every
send and delete, and has ten new messages for every receive. It prints its port.
"""

import asyncio
import hashlib
import itertools
import json
import re
import uuid
from typing import Any

DELAY_SECONDS = 0.020
BODY = "x" * 256
numbers = itertools.count()


def md5(text: str) -> str:
    return hashlib.md5(text.encode()).hexdigest()


def new_message(fifo: bool) -> dict[str, Any]:
    number = next(numbers)
    system = {"SenderId": "AIDAIENQZJOLO23YVJ4VO", "SentTimestamp": "1700000000000", "ApproximateReceiveCount": "1",
              "ApproximateFirstReceiveTimestamp": "1700000000000"}
    if fifo:
        system |= {"MessageGroupId": str(number % 1000), "MessageDeduplicationId": str(number),
                   "SequenceNumber": str(10 ** 19 + number)}
    return {"MessageId": str(uuid.UUID(int=number)), "ReceiptHandle": f"{number:0400}", "Body": BODY,
            "MD5OfBody": md5(BODY), "Attributes": system,
            "MessageAttributes": {"kind": {"DataType": "String", "StringValue": "order"}}}


def answer(action: bytes, request: dict[str, Any]) -> dict[str, Any]:
    if action == b"ReceiveMessage":
        return {"Messages": [new_message(request["QueueUrl"].endswith(".fifo")) for _ in range(10)]}
    results = [{"Id": entry["Id"]} for entry in request["Entries"]]
    if action == b"SendMessageBatch":
        for result, entry in zip(results, request["Entries"]):
            result |= {"MessageId": str(uuid.UUID(int=next(numbers))), "MD5OfMessageBody": md5(entry["MessageBody"])}
    return {"Successful": results}


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            [length] = re.findall(rb"(?i)\ncontent-length: *(\d+)", head)
            [action] = re.findall(rb"AmazonSQS\.(\w+)", head)
            body = json.dumps(answer(action, json.loads(await reader.readexactly(int(length))))).encode()
            await asyncio.sleep(DELAY_SECONDS)
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/x-amz-json-1.0\r\n"
                         b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=256)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
