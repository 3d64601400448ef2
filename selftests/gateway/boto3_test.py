# SPDX-License-Identifier: GPL-2.0
"""The stories of stories.mjs and more, told through boto3. selftests/gateway/run starts this."""

import json
import os
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from guest import free_port

PORT = free_port()
SESSION = boto3.Session("TESTKEY", "test-secret", region_name="us-east-1")
OPTIONS = {
    "endpoint_url": f"http://127.0.0.1:{PORT}",
    "config": Config(proxies={}, defaults_mode="standard", retries={"total_max_attempts": 1}),
}
sqs = SESSION.resource("sqs", **OPTIONS)
client = sqs.meta.client
PROTOCOL = client.meta.service_model.protocol


def sh(command):
    guest.stdin.write(f'{{ {command}\n}} </dev/null 2>&1; echo "@@ $?"\n')
    guest.stdin.flush()
    output = ""
    for line in guest.stdout:
        if line.startswith("@@ "):
            assert line == "@@ 0\n", f"{command}: {output}"
            return output.strip()
        output += line
    raise AssertionError("the guest has ended")


def setUpModule():
    global guest
    print(f"boto3 {boto3.__version__}, which speaks {PROTOCOL}", flush=True)
    programs = Path(os.environ["GATEWAY"]).parent
    guest = subprocess.Popen(
        ["tools/vm/run", "--kernel", os.environ["GUEST_KERNEL"], "--forward", f"{PORT}:9324"]
        + [f"--put={programs / name}" for name in ("sqsq-gateway", "example-producer", "example-consumer")],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    sh("""mkfifo printed; AWS_ACCESS_KEY_ID=TESTKEY AWS_SECRET_ACCESS_KEY=test-secret \\
            sqsq-gateway --listen 0.0.0.0:9324 >printed & read -r line <printed""")


def tearDownModule():
    client.close()
    guest.communicate("exit 0\n")
    assert guest.returncode == 0, "the rig failed the guest"


def receive(queue, **more):
    return queue.receive_messages(**{"MaxNumberOfMessages": 10, "AttributeNames": ["All"],
                                     "MessageAttributeNames": ["All"], **more})


def bodies(messages):
    return [message.body for message in messages]


def fifo(name, **attributes):
    return sqs.create_queue(QueueName=name, Attributes={
        "FifoQueue": "true", "ContentBasedDeduplication": "true", **attributes})


class Boto3(unittest.TestCase):
    def test_order_stream(self):
        orders = fifo("orders.fifo")
        events = ["a placed", "b placed", "a paid", "a paid", "a shipped"]
        sent = orders.send_messages(Entries=[
            {"Id": str(i), "MessageBody": event, "MessageGroupId": event[0]} for i, event in enumerate(events)
        ])["Successful"]
        self.assertEqual(sent[2]["MessageId"], sent[3]["MessageId"])
        [placed] = receive(orders, MaxNumberOfMessages=1)
        self.assertEqual(bodies([placed, *receive(orders)]), ["a placed", "b placed"])
        orders.delete_messages(Entries=[{"Id": "0", "ReceiptHandle": placed.receipt_handle}])
        self.assertEqual(bodies(receive(orders)), ["a paid", "a shipped"])

    def test_heartbeat(self):
        jobs = sqs.create_queue(QueueName="heartbeat", Attributes={"VisibilityTimeout": "600"})
        jobs.send_message(MessageBody="render")
        [first] = receive(jobs)
        first.change_visibility(VisibilityTimeout=1200)
        self.assertEqual(receive(jobs), [])
        first.change_visibility(VisibilityTimeout=1)
        [second] = receive(jobs, WaitTimeSeconds=20)
        self.assertEqual(second.attributes["ApproximateReceiveCount"], "2")
        second.delete()
        self.assertEqual(jobs.attributes["ApproximateNumberOfMessagesNotVisible"], "0")

    def test_poison_and_redrive(self):
        dlq = fifo("poison-dlq.fifo")
        dlq_arn = dlq.attributes["QueueArn"]
        work = fifo("poison.fifo", RedrivePolicy=json.dumps({"deadLetterTargetArn": dlq_arn, "maxReceiveCount": 2}))
        sent = work.send_message(MessageBody="bad", MessageGroupId="g")
        deliveries = [bodies(receive(work, VisibilityTimeout=0)) for _ in range(3)]
        self.assertEqual(deliveries, [["bad"], ["bad"], []])
        self.assertEqual([queue.url for queue in dlq.dead_letter_source_queues.all()], [work.url])
        [dead] = receive(dlq, VisibilityTimeout=0)
        self.assertEqual(dead.attributes["MessageDeduplicationId"], sent["MessageId"])

        if not hasattr(client, "start_message_move_task"):
            return  # This boto3 is older than move tasks. query.mjs has them in its protocol.
        client.start_message_move_task(SourceArn=dlq_arn)
        [back] = receive(work, WaitTimeSeconds=20)
        self.assertEqual((back.body, back.attributes["ApproximateReceiveCount"]), ("bad", "1"))
        [task] = client.list_message_move_tasks(SourceArn=dlq_arn)["Results"]
        self.assertEqual((task["Status"], task["ApproximateNumberOfMessagesMoved"]), ("COMPLETED", 1))

    def test_each_way_with_a_c_program(self):
        sh("example-producer 'from C'; printf '\\377' | sqsq send jobs")
        jobs = sqs.get_queue_by_name(QueueName="jobs")
        text, binary = receive(jobs, VisibilityTimeout=600)
        self.assertEqual((text.body, binary.body, binary.attributes["SqsqBodyEncoding"]), ("from C", "/w==", "base64"))
        jobs.send_message(MessageBody="from boto3")
        self.assertEqual(sh("mkfifo job; example-consumer >job & head -n 1 job"), "from boto3")

    def test_every_character_survives(self):
        """boto3 escapes all that is not ASCII, so 1 MiB of it makes a request of 3 MiB."""
        queue = sqs.create_queue(QueueName="characters")
        allowed = "".join(map(chr, [9, 10, 13, *range(0x20, 0xD800), *range(0xE000, 0xFFFE), *range(0x10000, 0x110000)]))
        for start in range(0, len(allowed), 262144):
            body = allowed[start:start + 262144]
            queue.send_message(MessageBody=body)
            self.assertTrue(bodies(receive(queue, VisibilityTimeout=600)) == [body])

    def test_attributes_tags_and_pages(self):
        queues = [sqs.create_queue(QueueName=f"page-{i}", tags={"ø": str(i)}) for i in range(5)]
        pages = client.get_paginator("list_queues").paginate(QueueNamePrefix="page-", PaginationConfig={"PageSize": 2})
        self.assertEqual([len(page["QueueUrls"]) for page in pages], [2, 2, 1])
        self.assertEqual(client.list_queue_tags(QueueUrl=queues[3].url)["Tags"], {"ø": "3"})
        attributes = {"b": {"DataType": "Binary", "BinaryValue": bytes(range(256))},
                      "n": {"DataType": "Number", "StringValue": "1.5"}}
        queues[0].send_message(MessageBody="x", MessageAttributes=attributes)
        self.assertEqual(receive(queues[0])[0].message_attributes, attributes)

    def test_a_batch_reports_each_entry(self):
        queue = sqs.create_queue(QueueName="entries")
        reply = queue.send_messages(Entries=[
            {"Id": str(i), "MessageBody": "\0" if i == 4 else f"{i} <&>", "DelaySeconds": 0} for i in range(10)])
        self.assertEqual([(entry["Id"], entry["SenderFault"], entry["Code"]) for entry in reply["Failed"]],
                         [("4", True, "InvalidMessageContents")])
        messages = receive(queue)
        self.assertEqual(bodies(messages), [f"{i} <&>" for i in range(10) if i != 4])
        reply = queue.change_message_visibility_batch(Entries=[
            {"Id": "a", "ReceiptHandle": messages[0].receipt_handle, "VisibilityTimeout": 0}])
        self.assertEqual((reply["Successful"], bodies(receive(queue))), ([{"Id": "a"}], ["0 <&>"]))

    def test_another_service_is_told_so(self):
        for service, call in [("sns", "list_topics"), ("sts", "get_caller_identity"), ("s3", "list_buckets"),
                              ("dynamodb", "list_tables"), ("kms", "list_keys"), ("lambda", "list_functions")]:
            with self.subTest(service), self.assertRaisesRegex(ClientError, "serves only SQS"):
                with closing(SESSION.client(service, **OPTIONS)) as other:
                    getattr(other, call)()

    def test_threads_share_the_work(self):
        url = sqs.create_queue(QueueName="shared", Attributes={"VisibilityTimeout": "600"}).url

        def consume(_):
            deadline = time.monotonic() + 120
            while time.monotonic() < deadline:
                for message in client.receive_message(QueueUrl=url, WaitTimeSeconds=20).get("Messages", []):
                    return int(message["Body"])

        with ThreadPoolExecutor(8) as pool:
            received = pool.map(consume, range(40))
            sh("seq 40 | sqsq send shared --lines")
            self.assertEqual(sorted(received), list(range(1, 41)))

    def test_errors_have_both_their_names(self):
        """In JSON, boto3 takes the class from __type, and the code from x-amzn-query-error."""
        url = sqs.create_queue(QueueName="errors").url
        stranger = boto3.Session("TESTKEY", "wrong", region_name="us-east-1").client("sqs", **OPTIONS)
        self.addCleanup(stranger.close)
        errors, legacy = client.exceptions, "AWS.SimpleQueueService."
        for kind, code, call in [
            (errors.QueueDoesNotExist, legacy + "NonExistentQueue", lambda: client.get_queue_url(QueueName="no")),
            (errors.QueueNameExists, "QueueAlreadyExists",
             lambda: client.create_queue(QueueName="errors", Attributes={"DelaySeconds": "1"})),
            (errors.EmptyBatchRequest, legacy + "EmptyBatchRequest",
             lambda: client.delete_message_batch(QueueUrl=url, Entries=[])),
            (errors.ReceiptHandleIsInvalid, "ReceiptHandleIsInvalid",
             lambda: client.delete_message(QueueUrl=url, ReceiptHandle="x")),
            (errors.InvalidMessageContents, "InvalidMessageContents",
             lambda: client.send_message(QueueUrl=url, MessageBody="\0")),
            (ClientError, "InvalidParameterValue", lambda: client.receive_message(QueueUrl=url, WaitTimeSeconds=21)),
            (ClientError, "SignatureDoesNotMatch", stranger.list_queues),
        ]:
            with self.subTest(code), self.assertRaises(kind) as raised:
                call()
            self.assertEqual(raised.exception.response["Error"]["Code"], code)


if __name__ == "__main__":
    unittest.main(verbosity=2)
