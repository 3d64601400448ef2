# SPDX-License-Identifier: GPL-2.0
"""The link between the bridge and a server: a proxy on the loopback that has faults on request.

A fault is a function of a Request. It returns the status and body of the reply, or None for none.
"""

import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

KEY_ID, SECRET = "TESTKEY", "test-secret"


class Request:
    def __init__(self, port, headers, body):
        self.port, self.headers, self.body = port, headers, body
        self.action = headers["X-Amz-Target"].split(".")[1]
        self.token = headers.get("X-Amz-Security-Token")
        self.input = json.loads(body)
        self.entries = self.input.get("Entries", [])

    def with_entries(self, entries):
        """The same request with other entries, and so with another signature."""
        body = json.dumps({**self.input, "Entries": entries}).encode()
        signed = AWSRequest("POST", f"http://{self.headers['Host']}/", data=body, headers={
            name: self.headers[name] for name in ("Host", "Content-Type", "X-Amz-Target")})
        SigV4Auth(Credentials(KEY_ID, SECRET), "sqs", "us-east-1").add_auth(signed)
        return Request(self.port, signed.headers, body)


def pass_on(request):
    connection = http.client.HTTPConnection("127.0.0.1", request.port)
    try:
        connection.request("POST", "/", request.body, dict(request.headers))
        reply = connection.getresponse()
        return reply.status, reply.read()
    except (OSError, http.client.HTTPException):
        return None
    finally:
        connection.close()


def lose_request(request):
    return None


def lose_reply(request):
    pass_on(request)


def error(status, code):
    return lambda request: (status, json.dumps({"__type": f"com.amazonaws.sqs#{code}", "message": "test"}).encode())


def bad_gateway(request):
    return 502, b"<html>Bad Gateway</html>"


def fail_first_entry(request):
    """As SQS may: the entries after the one that fails take effect."""
    if not request.entries:
        return pass_on(request)
    first, *rest = request.entries
    reply = pass_on(request.with_entries(rest)) if rest else (200, b"{}")
    if not reply or reply[0] != 200:
        return reply
    output = json.loads(reply[1])
    output.setdefault("Failed", []).append({"Id": first["Id"], "SenderFault": False, "Code": "InternalError"})
    return 200, json.dumps(output).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = Request(self.server.target, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.fault(request)
        if not reply:
            self.close_connection = True
            return
        self.send_response(reply[0])
        self.send_header("Content-Length", str(len(reply[1])))
        self.end_headers()
        self.wfile.write(reply[1])

    def log_message(self, *arguments):
        pass


class Link(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.reset(None)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self, target):
        self.target, self.fault, self.requests = target, pass_on, []

    def handle_error(self, request, client_address):
        """A bridge that is killed leaves a request or a reply half way."""
