# SPDX-License-Identifier: GPL-2.0
"""The stories, told through Debian's aws command, with the settings that `make gateway` prints."""

import json
import tempfile
import unittest
from pathlib import Path

from guest import make_gateway, run_with


class WithGateway(unittest.TestCase):
    options = []

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        queues = folder / "my queues.json"
        queues.write_text('{"queues": {"declared": {"visibility": "1m"}}}')
        cls.endpoint, cls.settings = cls.enterClassContext(
            make_gateway(*cls.options, QUEUES=str(queues), XDG_STATE_HOME=str(folder)))

    def attempt(self, service, action, *options, **parameters):
        given = ["--cli-input-json", json.dumps(parameters)] if parameters else []
        return run_with(self.settings, "/usr/bin/aws", "--endpoint-url", self.endpoint, "--output", "json",
                        service, action, *options, *given)

    def aws(self, *words, **parameters):
        result = self.attempt(*words, **parameters)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout or "{}")

    def create(self, name, **attributes):
        return self.aws("sqs", "create-queue", QueueName=name, Attributes=attributes)["QueueUrl"]

    def receive(self, url, **more):
        return self.aws("sqs", "receive-message", QueueUrl=url, AttributeNames=["All"], **more).get("Messages", [])

    def attributes(self, url, *options):
        return self.aws("sqs", "get-queue-attributes", *options, QueueUrl=url, AttributeNames=["All"])["Attributes"]


class Strict(WithGateway):
    def test_order_stream(self):
        url = self.create("orders.fifo", FifoQueue="true", ContentBasedDeduplication="true")
        events = ["a placed", "b placed ✓", "a paid", "a paid"]
        sent = self.aws("sqs", "send-message-batch", QueueUrl=url, Entries=[
            {"Id": str(i), "MessageBody": event, "MessageGroupId": event[0]} for i, event in enumerate(events)])
        self.assertEqual(sent["Successful"][2]["MessageId"], sent["Successful"][3]["MessageId"])
        [placed] = self.receive(url, VisibilityTimeout=600)
        self.assertEqual([m["Body"] for m in self.receive(url, MaxNumberOfMessages=10, VisibilityTimeout=600)],
                         ["b placed ✓"])
        self.aws("sqs", "delete-message", QueueUrl=url, ReceiptHandle=placed["ReceiptHandle"])
        self.assertEqual([m["Body"] for m in self.receive(url, MaxNumberOfMessages=10)], ["a paid"])

    def test_heartbeat_and_poison(self):
        dlq = self.create("dead")
        url = self.create("work", VisibilityTimeout="600", RedrivePolicy=json.dumps(
            {"deadLetterTargetArn": self.attributes(dlq)["QueueArn"], "maxReceiveCount": 2}))
        self.aws("sqs", "send-message", "--queue-url", url, "--message-body", "bad")
        [first] = self.receive(url)
        self.aws("sqs", "change-message-visibility", QueueUrl=url, ReceiptHandle=first["ReceiptHandle"],
                 VisibilityTimeout=1)
        [second] = self.receive(url, WaitTimeSeconds=20, VisibilityTimeout=0)
        self.assertEqual((second["Attributes"]["ApproximateReceiveCount"], self.receive(url)), ("2", []))
        self.assertEqual([m["Body"] for m in self.receive(dlq)], ["bad"])

    def test_errors_are_readable(self):
        self.assertRegex(self.attempt("sqs", "get-queue-url", QueueName="no").stderr,
                         "NonExistentQueue.*The queue no does not exist")
        self.assertIn("MissingAuthenticationToken", self.attempt("sqs", "list-queues", "--no-sign-request").stderr)

    def test_a_declared_queue_is_there(self):
        self.assertEqual(self.attributes(f"{self.endpoint}/queue/declared")["VisibilityTimeout"], "60")


class Emulator(WithGateway):
    options = ["--emulator"]

    def test_a_declared_queue_is_served_without_a_key(self):
        self.assertEqual(self.attributes("declared", "--no-sign-request")["VisibilityTimeout"], "60")

    def test_identity_and_permissions(self):
        self.assertEqual(self.aws("sts", "get-caller-identity")["Account"], "000000000000")
        url = self.create("shared")
        self.aws("sqs", "add-permission", QueueUrl=url, Label="l", AWSAccountIds=["123456789012"], Actions=["*"])
        self.assertEqual(json.loads(self.attributes(url)["Policy"])["Statement"][0]["Action"], "SQS:*")
