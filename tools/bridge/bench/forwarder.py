# SPDX-License-Identifier: GPL-2.0
"""Usage: forwarder.py push|pull NAME QUEUE-URL THREADS

What a careful programmer would write with boto3 in place of sqsq-bridge. Threads share one client
and its connections, move batches of ten with their attributes and groups, and delete only what has
been accepted. It renews no leases and checks no digests, which favours it.
"""

import ctypes
import struct
import sys
import threading
from ctypes import Structure, byref, c_char_p, c_int32, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from typing import Any

import boto3
from botocore.config import Config

BATCH = 10
SQSQ_ONE_PER_GROUP, SQSQ_RELEASE_ON_CLOSE = 0x4, 0x800
sqsq = ctypes.CDLL("libsqsq.so.1")
Handle = c_uint64 * 3


class Message(Structure):
    _fields_ = [("body", c_void_p), ("body_len", c_size_t), ("group", c_char_p), ("dedup_id", c_char_p),
                ("attributes", c_void_p), ("attributes_len", c_size_t), ("handle", Handle), ("id", c_uint64 * 2),
                ("rest", c_uint64 * 6)]


class ReceiveOptions(Structure):
    _fields_ = [("wait_ns", c_uint64), ("visibility_ns", c_uint64), ("flags", c_uint), ("delete_count", c_uint),
                ("deletes", c_void_p), ("attempt_id", c_char_p)]


class LeaseOp(Structure):
    _fields_ = [("handle", Handle), ("rest", c_uint64 * 2)]


class Attribute(Structure):
    _fields_ = [("name", c_char_p), ("type", c_char_p), ("value", c_char_p), ("value_len", c_size_t)]


class Outgoing(Structure):
    _fields_ = [("body", c_char_p), ("body_len", c_size_t), ("group", c_char_p), ("dedup_id", c_char_p),
                ("attributes", ctypes.POINTER(Attribute)), ("attribute_count", c_uint), ("flags", c_uint),
                ("delay_ns", c_uint64)]


class SendResult(Structure):
    _fields_ = [("id", c_uint64 * 3), ("status", c_int32), ("reserved", c_uint32)]


def read_attributes(raw: bytes) -> dict[str, Any]:
    attributes, at = {}, 0
    while at < len(raw):
        lengths = struct.unpack_from("<HHI", raw, at)
        name, kind, value = struct.unpack_from("%dsx%dsx%dsx" % lengths, raw, at + 8)
        attributes[name.decode()] = {"DataType": kind.decode(), **(
            {"BinaryValue": value} if kind.startswith(b"Binary") else {"StringValue": value.decode()})}
        at += 8 + sum(lengths) + 3
    return attributes


def to_entry(number: int, message: Message) -> dict[str, Any]:
    entry = {"Id": str(number), "MessageBody": ctypes.string_at(message.body, message.body_len).decode(),
             "MessageAttributes": read_attributes(ctypes.string_at(message.attributes, message.attributes_len))}
    if fifo:
        entry |= {"MessageGroupId": message.group.decode(), "MessageDeduplicationId": "%016x-%d" % tuple(message.id)}
    return entry


def push() -> None:
    messages = (Message * BATCH)()
    options = ReceiveOptions(wait_ns=2 ** 64 - 1, flags=SQSQ_ONE_PER_GROUP * fifo)
    while (count := sqsq.sqsq_receive(queue, messages, BATCH, byref(options))) > 0:
        reply = client.send_message_batch(QueueUrl=url, Entries=[to_entry(i, messages[i]) for i in range(count)])
        accepted = [LeaseOp(messages[int(entry["Id"])].handle) for entry in reply.get("Successful", [])]
        sqsq.sqsq_delete_batch(queue, (LeaseOp * BATCH)(*accepted), len(accepted))
        for entry in reply.get("Failed", []):
            sqsq.sqsq_hand_back(queue, messages[int(entry["Id"])].handle)


def to_outgoing(message: dict[str, Any]) -> Outgoing:
    body, attributes = message["Body"].encode(), []
    for name, attribute in message.get("MessageAttributes", {}).items():
        value = attribute.get("BinaryValue") or attribute["StringValue"].encode()
        attributes.append(Attribute(name.encode(), attribute["DataType"].encode(), value, len(value)))
    labels = (message["Attributes"]["MessageGroupId"].encode(), message["MessageId"].encode()) if fifo else (None, None)
    return Outgoing(body, len(body), *labels, (Attribute * len(attributes))(*attributes), len(attributes))


def pull() -> None:
    results = (SendResult * BATCH)()
    while True:
        messages = client.receive_message(QueueUrl=url, MaxNumberOfMessages=BATCH, WaitTimeSeconds=20,
                                          MessageSystemAttributeNames=["All"],
                                          MessageAttributeNames=["All"]).get("Messages", [])
        outgoing = (Outgoing * BATCH)(*map(to_outgoing, messages))
        if sqsq.sqsq_send_batch(queue, outgoing, len(messages), results, c_uint64(2 ** 64 - 1)) > 0:
            client.delete_message_batch(QueueUrl=url, Entries=[
                {"Id": str(i), "ReceiptHandle": message["ReceiptHandle"]}
                for i, message in enumerate(messages) if results[i].status > 0])


direction, name, url, threads = sys.argv[1:]
fifo = name.endswith(".fifo")
queue = c_void_p()
if sqsq.sqsq_open(byref(queue), name.encode(), SQSQ_RELEASE_ON_CLOSE, None) < 0:
    sys.exit(f"cannot open {name}")
client = boto3.client("sqs", endpoint_url=url.rsplit("/", 2)[0], config=Config(
    max_pool_connections=int(threads), parameter_validation=False, retries={"mode": "standard"}))
for _ in range(int(threads)):
    threading.Thread(target=push if direction == "push" else pull).start()
