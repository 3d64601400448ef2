# SPDX-License-Identifier: GPL-2.0
"""The bridge through kills, outages and lost replies. selftests/bridge/run starts this."""

import base64
import itertools
import json
import threading
import unittest
from collections import Counter, defaultdict

import boto3
from botocore.config import Config

from link import KEY_ID, SECRET, bad_gateway, error, fail_first_entry, lose_reply, lose_request, pass_on
from rig import HOST, KEYS, Rig, eventually

FAULTS = [lose_reply, fail_first_entry, error(403, "RequestThrottled"), lose_request, bad_gateway]
numbers = itertools.count()


def setUpModule():
    global rig, sh
    rig = Rig(unittest.addModuleCleanup)
    sh = rig.sh


def letters(count, groups):
    return [json.dumps({"group": f"g{n % groups}", "n": n, "text": 'é"\\😀'}, ensure_ascii=False) for n in range(count)]


def group_of(body):
    return json.loads(body)["group"]


def by_group(bodies):
    groups = defaultdict(list)
    for body in bodies:
        groups[group_of(body)].append(body)
    return groups


class Case(unittest.TestCase):
    """Has a local queue, a remote one and a bridge."""

    def set_up(self, suffix="", settings="", **attributes):
        self.fifo, self.link, self.name = bool(suffix), rig.link, f"q{next(numbers)}{suffix}"
        self.sqs = boto3.Session(KEY_ID, SECRET, region_name="us-east-1").client(
            "sqs", endpoint_url=f"http://127.0.0.1:{self.port()}", config=Config(proxies={}, defaults_mode="standard"))
        if self.fifo:
            attributes["FifoQueue"] = "true"
        self.url = self.sqs.create_queue(QueueName=f"remote-{self.name}", Attributes=attributes)["QueueUrl"]
        sh(f"sqsq create {self.name} {settings}; : >log; rm -f credentials config")
        rig.link.reset(self.port())
        rig.tls_link.reset(self.port())
        self.addCleanup(self.kill)

    def start(self, direction, options="", variables=KEYS):
        scheme = "https" if self.link is rig.tls_link else "http"
        url = f"{scheme}://{HOST}:{self.link.server_port}/{self.url.split('/', 3)[3]}"
        sh(f"""{variables} AWS_SHARED_CREDENTIALS_FILE=credentials AWS_CONFIG_FILE=config \\
               sqsq-bridge {direction} {self.name} {url} {options} 2>>log & bridge=$!""")

    def kill(self):
        sh('[ -z "$bridge" ] || { kill -KILL $bridge; wait $bridge; }; bridge=')

    def stop(self):
        sh("kill $bridge && wait $bridge && bridge=")

    def wait(self, condition):
        eventually(condition, lambda: sh("tail log"))

    def wait_for_log(self, text):
        self.wait(lambda: text in sh("cat log"))

    def wait_for_requests(self, count):
        count += len(self.link.requests)
        self.wait(lambda: len(self.link.requests) >= count)

    def stat(self):
        return json.loads(sh(f"sqsq stat {self.name} --json"))

    def local_is_empty(self):
        stat = self.stat()
        return not stat["visible"] + stat["in_flight"]

    def remote_counts(self):
        counts = self.sqs.get_queue_attributes(QueueUrl=self.url, AttributeNames=["All"])["Attributes"]
        return int(counts["ApproximateNumberOfMessages"]), int(counts["ApproximateNumberOfMessagesNotVisible"])

    def send_local(self, bodies):
        rig.write("lines", "\n".join(bodies))
        sh(f"sqsq send {self.name} --lines --group-field group {'--dedup-field n' * self.fifo} <lines")

    def send_remote(self, bodies):
        for batch in itertools.batched(enumerate(bodies), 10):
            reply = self.sqs.send_message_batch(QueueUrl=self.url, Entries=[
                {"Id": str(n), "MessageBody": body,
                 **({"MessageGroupId": group_of(body), "MessageDeduplicationId": str(n)} if self.fifo else {})}
                for n, body in batch])
            self.assertFalse(reply.get("Failed"))

    def local_messages(self):
        return [json.loads(line) for line in sh(f"sqsq peek {self.name} --max 100000 --json").split("\n") if line]

    def local_bodies(self):
        return [message["body"] for message in self.local_messages()]

    def remote_messages(self):
        found = []
        while batch := self.sqs.receive_message(QueueUrl=self.url, MaxNumberOfMessages=10, MessageAttributeNames=["All"],
                                                MessageSystemAttributeNames=["All"]).get("Messages"):
            found += batch
            self.sqs.delete_message_batch(QueueUrl=self.url, Entries=[
                {"Id": str(n), "ReceiptHandle": message["ReceiptHandle"]} for n, message in enumerate(batch)])
        return found

    def remote_bodies(self):
        return [message["Body"] for message in self.remote_messages()]

    def check_ledger(self, sent, arrived):
        """A FIFO queue must have each once and in its group's order; a standard one, at least once."""
        if self.fifo:
            self.assertEqual(by_group(arrived), by_group(sent))
        else:
            self.assertEqual(set(arrived), set(sent))


class EitherServer:
    def storm(self, direction, is_done):
        """Every third request of each action meets a fault. Three kills and an outage come on top."""
        turns = defaultdict(lambda: itertools.cycle([each for fault in FAULTS for each in (pass_on, pass_on, fault)]))
        met, lock = Counter(), threading.Lock()

        def take_turns(request):
            with lock:
                fault = next(turns[request.action])
                met[fault] += 1
            return fault(request)

        self.link.fault = take_turns
        for _ in range(3):
            self.start(direction, "--visibility 4 --concurrency 8")
            self.wait_for_requests(4)
            self.kill()
        self.start(direction, "--visibility 4 --concurrency 8")
        self.link.fault = lose_request
        self.wait_for_requests(4)
        self.link.fault = take_turns
        self.wait(is_done)
        self.stop()
        self.assertEqual([fault for fault in FAULTS if not met[fault]], [])

    def push_through_a_storm(self, suffix):
        self.set_up(suffix)
        sent = letters(400, 23)
        self.send_local(sent)
        self.storm("push", self.local_is_empty)
        self.check_ledger(sent, self.remote_bodies())

    def pull_through_a_storm(self, suffix):
        self.set_up(suffix, "--dedup-window 1h" * bool(suffix))
        sent = letters(300, 23)
        self.send_remote(sent)
        self.storm("pull", lambda: self.remote_counts() == (0, 0))
        if self.fifo and not self.keeps_order_after_a_lease:
            self.assertCountEqual(self.local_bodies(), sent)
        else:
            self.check_ledger(sent, self.local_bodies())

    def test_push_fifo_through_a_storm(self):
        self.push_through_a_storm(".fifo")

    def test_push_standard_through_a_storm(self):
        self.push_through_a_storm("")

    def test_pull_fifo_through_a_storm(self):
        self.pull_through_a_storm(".fifo")

    def test_pull_standard_through_a_storm(self):
        self.pull_through_a_storm("")

    def test_attributes_are_kept_both_ways(self):
        self.set_up(".fifo")
        attributes = {"text": {"DataType": "String.label", "StringValue": "José\n"},
                      "number": {"DataType": "Number", "StringValue": "1.5"},
                      "bytes": {"DataType": "Binary", "BinaryValue": b"\0\xff"}}
        system = {"AWSTraceHeader": {"DataType": "String", "StringValue": "Root=1-5759e988-bd862e3fe1be46a994272793"}}
        self.sqs.send_message(QueueUrl=self.url, MessageBody="a\r\n\t<&>", MessageGroupId="g", MessageDeduplicationId="d",
                              MessageAttributes=attributes, MessageSystemAttributes=system)
        self.start("pull")
        self.wait(lambda: self.remote_counts() == (0, 0))
        self.stop()
        # The server may not have seen the end of the bridge's long poll, which would take the next message.
        self.url = self.sqs.create_queue(QueueName=f"back-{self.name}", Attributes={"FifoQueue": "true"})["QueueUrl"]
        self.start("push")
        self.wait(self.local_is_empty)
        [back] = self.remote_messages()
        self.assertEqual((back["Body"], back["MessageAttributes"], back["Attributes"]["MessageGroupId"]),
                         ("a\r\n\t<&>", attributes, "g"))
        # moto drops this from a batch, so it is looked for on the link.
        self.assertEqual(self.link.requests[-1].entries[0]["MessageSystemAttributes"], system)

    def test_a_message_that_the_server_refuses_is_held_and_stops_only_its_group(self):
        self.set_up(".fifo", MaximumMessageSize="1024")
        sent = letters(30, 3)
        sent[10] = json.dumps({"group": "g1", "n": 10, "text": "x" * 2000})
        self.send_local(sent)
        self.start("push")
        self.wait(lambda: (stat := self.stat())["held"] == 1 and stat["deleted"] == 23)
        self.wait_for_log("-11: InvalidParameterValue")
        self.assertEqual(self.local_bodies(), sent[10::3])
        self.check_ledger([body for body in sent if body not in sent[10::3]], self.remote_bodies())

    def test_a_message_too_big_for_the_local_queue_stays_with_the_rest_of_its_group(self):
        self.set_up(".fifo", "--max-message 1K")
        sent = letters(9, 3)
        sent[4] = json.dumps({"group": "g1", "n": 4, "text": "x" * 2000})
        self.send_remote(sent)
        self.start("pull")
        self.wait_for_log("in the remote queue: the message is larger than the queue's max-message")
        self.wait(lambda: sum(self.remote_counts()) == 2)
        self.check_ledger(sent[:4] + sent[5:7] + sent[8:], self.local_bodies())


class Moto(EitherServer, Case):
    # When the leases of A, B and C have ended, its next receive gives C alone.
    keeps_order_after_a_lease = False

    def port(self):
        return rig.moto_port


class Gateway(EitherServer, Case):
    """The gateway checks signatures, and its queue can be looked into."""

    keeps_order_after_a_lease = True

    def port(self):
        return rig.gateway_port

    def remote_stat(self):
        return json.loads(sh(f"sqsq stat remote-{self.name} --json"))

    def test_trouble_uses_up_no_deliveries(self):
        self.set_up(".fifo", "--max-receives 1")
        sent = letters(20, 4)
        self.send_local(sent)
        troubles = iter([lose_request, error(400, "ThrottlingException"), error(403, "ExpiredToken"),
                         error(400, "QueueDoesNotExist"), bad_gateway])
        self.link.fault = lambda request: next(troubles, pass_on)(request)
        self.start("push")
        self.wait(self.local_is_empty)
        self.check_ledger(sent, self.remote_bodies())
        self.assertRegex(sh("cat log"), "(?s)Throttling.*ExpiredToken.*QueueDoesNotExist.*HTTP 502.*works again")

    def test_push_rides_out_a_kill_of_the_gateway(self):
        self.set_up(".fifo", "--max-receives 1")
        sent = letters(300, 5)
        self.send_local(sent)
        self.start("push")
        self.wait_for_requests(3)
        sh("kill -KILL $gateway; wait $gateway; true")
        try:
            self.wait_for_log("backing off")
        finally:
            rig.start_gateway()
        self.wait(self.local_is_empty)
        self.check_ledger(sent, self.remote_bodies())

    def restart_local_queue(self, meanwhile):
        sh(f"sqsq dump --evacuate saved {self.name}")
        meanwhile()
        self.wait(lambda: "/dev/sqsq" not in sh("ls -l /proc/$bridge/fd"))
        sh("sqsq restore saved")

    def test_push_outlives_a_restart_of_sqsq(self):
        self.set_up(".fifo")
        sent = letters(200, 5)
        self.send_local(sent[:190])
        self.start("push", "--visibility 1h")
        self.wait_for_requests(3)
        self.restart_local_queue(lambda: None)
        self.wait(self.local_is_empty)
        self.restart_local_queue(lambda: None)
        self.send_local(sent[190:])
        self.wait(self.local_is_empty)
        self.check_ledger(sent, self.remote_bodies())

    def test_pull_outlives_a_restart_of_sqsq(self):
        self.set_up(".fifo")
        sent = letters(50, 5)
        self.start("pull", "--visibility 1h")
        self.wait_for_requests(1)
        self.restart_local_queue(lambda: self.send_remote(sent))
        self.wait(lambda: self.remote_counts() == (0, 0))
        self.check_ledger(sent, self.local_bodies())

    def test_many_groups_are_under_way_at_once_and_their_leases_are_renewed(self):
        self.set_up(".fifo")
        sent, go_on, turn = letters(200, 100), threading.Event(), itertools.count()
        self.addCleanup(go_on.set)
        self.send_local(sent)
        # The first replies pass, since the bridge starts with one batch.
        self.link.fault = lambda request: (next(turn) < 6 or go_on.wait()) and pass_on(request)
        self.start("push", "--visibility 4 --timeout 10m")
        self.wait(lambda: (stat := self.stat())["in_flight_groups"] == 70 and stat["extended"] >= 70 * 6)
        go_on.set()
        self.wait(self.local_is_empty)
        self.assertEqual(self.stat()["redelivered"], 0)
        self.check_ledger(sent, self.remote_bodies())

    def test_a_request_that_arrives_after_its_timeout_and_its_repeat_is_absorbed(self):
        self.set_up(".fifo")
        sent, go_on, turn = letters(3, 1), threading.Event(), itertools.count()
        self.addCleanup(go_on.set)
        self.send_local(sent)
        self.link.fault = lambda request: (next(turn) or go_on.wait()) and pass_on(request)
        self.start("push", "--timeout 2")
        self.wait(self.local_is_empty)
        go_on.set()
        self.wait(lambda: self.remote_stat()["duplicates"])
        self.check_ledger(sent, self.remote_bodies())

    def test_a_batch_that_is_refused_as_a_whole_is_sent_singly(self):
        self.set_up()
        sent = letters(10, 1)
        self.send_local(sent)
        self.link.fault = lambda request: (
            error(400, "InvalidMessageContents") if sent[3] in [e["MessageBody"] for e in request.entries] else pass_on
        )(request)
        self.start("push")
        self.wait(self.local_is_empty)
        self.assertEqual(self.local_bodies(), [sent[3]])
        self.assertCountEqual(self.remote_bodies(), sent[:3] + sent[4:])

    def test_the_largest_messages_pass_and_a_larger_one_is_rejected(self):
        self.set_up("", "--max-message 2M")
        sh(f"for size in 1048576 1048577 700000 700000; do yes | head -c $size | sqsq send {self.name}; done")
        self.start("push")
        self.wait(self.local_is_empty)
        self.wait_for_log("-2: it has 1048577 bytes")
        self.assertCountEqual(self.remote_bodies(), ["y\n" * 524288] + ["y\n" * 350000] * 2)

    def test_a_lost_reply_to_a_fifo_receive_uses_up_no_delivery(self):
        self.set_up(".fifo")
        sent, losses = letters(5, 2), iter([lose_reply])
        self.send_remote(sent)
        self.link.fault = lambda request: next(losses, pass_on)(request)
        self.start("pull", "--visibility 1h")
        self.wait(lambda: self.remote_counts() == (0, 0))
        self.check_ledger(sent, self.local_bodies())

    def test_pull_releases_at_a_stop_what_a_full_queue_has_not_taken(self):
        self.set_up(".fifo", "--max-bytes 16K")
        self.send_remote(letters(200, 7))
        self.start("pull", "--visibility 1h --concurrency 1")
        self.wait(lambda: self.stat()["refused_full"])
        self.stop()
        self.assertEqual(self.remote_counts(), (200 - self.stat()["visible"], 0))

    def test_pull_restores_what_a_gateway_had_to_encode(self):
        self.set_up()
        sh(f"printf 'a\\0\\377' | sqsq send remote-{self.name} --attr 'odd name=1' --attr plain=2")
        self.start("pull")
        self.wait(lambda: self.remote_counts() == (0, 0))
        [message] = self.local_messages()
        self.assertEqual((base64.b64decode(message["body_base64"]), message["attributes"]),
                         (b"a\0\xff", {"odd name": "1", "plain": "2"}))

    def test_pull_leaves_a_message_that_was_damaged_on_the_way(self):
        self.set_up()
        self.send_remote(["intact", "victim"])
        self.link.fault = lambda request: (reply := pass_on(request)) and (200, reply[1].replace(b"victim", b"vandal"))
        self.start("pull")
        self.wait_for_log("does not match its MD5OfBody")
        self.wait(lambda: sum(self.remote_counts()) == 1)
        self.assertEqual(self.local_bodies(), ["intact"])

    def test_tls_needs_a_certificate_that_is_trusted(self):
        self.set_up()
        self.link = rig.tls_link
        sh(f"sqsq send {self.name} secret")
        sh("mkdir -p /etc/ssl/certs")
        self.start("push")
        self.wait_for_log("certificate")
        self.stop()
        self.assertEqual(self.link.requests, [])
        self.start("push", variables=f"{KEYS} AWS_CA_BUNDLE=authority.pem")
        self.wait(self.local_is_empty)
        self.assertEqual(self.remote_bodies(), ["secret"])

    def test_the_shared_file_is_read_again_when_its_token_has_expired(self):
        def write_files(token):
            rig.write("credentials", "\r\n".join([
                "\ufeff[work] ; a comment", f"AWS_ACCESS_KEY_ID={KEY_ID}", f"aws_secret_access_key = {SECRET} ",
                f"aws_session_token = {token}", "# aws_session_token = none", "[default]", "aws_access_key_id = OTHER"]))
            rig.write("config", "[profile work]\nregion = eu-north-1\ns3 =\n  region = eu-south-1")

        self.set_up("", "--max-receives 1")
        new = "new/+=" * 300
        self.link.fault = lambda request: (pass_on if request.token == new else error(403, "ExpiredToken"))(request)
        write_files("old")
        sh(f"sqsq send {self.name} hello")
        self.start("push", variables="AWS_PROFILE=work")
        self.wait_for_log("ExpiredToken")
        write_files(new)
        self.wait(self.local_is_empty)
        self.assertEqual(self.remote_bodies(), ["hello"])
        self.assertIn("/eu-north-1/sqs/", self.link.requests[-1].headers["Authorization"])

    def test_a_credential_process_is_run_again_after_a_failure_and_before_the_expiry(self):
        self.set_up("", "--max-receives 1")
        # Its token is the time at which it expires, which it also writes in another zone.
        rig.write("process", f"""[ -e failed ] || {{ touch failed; exit 3; }}
            end=$(($(date +%s) + 6))
            echo '{{"Version": 1, "AccessKeyId": "{KEY_ID}", "SecretAccessKey": "{SECRET}", "SessionToken": "'$end'",
                    "Expiration": "'$(date -ud @$((end + 5400)) +%FT%T.25+01:30)'"}}'""")
        rig.write("config", "[default]\ncredential_process = sh process")
        self.start("push", variables="")
        self.wait_for_log("credential_process has failed with exit status 3")

        def has_used_three_tokens():
            sh(f"sqsq send {self.name} hello")
            return len({request.token for request in self.link.requests}) >= 3

        self.wait(has_used_three_tokens)
        self.wait(self.local_is_empty)
        self.assertEqual(len(self.remote_bodies()), self.stat()["sent"])
        self.assertNotIn(SECRET, sh("cat log"))


if __name__ == "__main__":
    unittest.main()
