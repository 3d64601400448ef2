# SPDX-License-Identifier: GPL-2.0
"""A guest with the bridge and a gateway in it, moto's server on this machine, and the links to both."""

import os
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

from link import KEY_ID, SECRET, Link

# The guest's name for this machine's loopback.
HOST = "10.0.2.100"
KEYS = f"AWS_ACCESS_KEY_ID={KEY_ID} AWS_SECRET_ACCESS_KEY={SECRET}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, explain=lambda: ""):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, f"never true\n{explain()}"
        time.sleep(0.1)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Rig:
    def __init__(self, clean_up):
        folder = tempfile.TemporaryDirectory()
        clean_up(folder.cleanup)
        self.link, self.tls_link = Link(), Link(self.make_certificate(folder.name))
        self.moto_port, self.gateway_port = free_port(), free_port()

        moto = subprocess.Popen(["moto_server", "--host", "127.0.0.1", "--port", str(self.moto_port)],
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        clean_up(moto.wait)
        clean_up(moto.kill)
        self.guest = subprocess.Popen(
            ["tools/vm/run", "--timeout=3600", f"--forward={self.gateway_port}:9324",
             f"--put={folder.name}/authority.pem"]
            + [f"--reach={link.server_port}" for link in (self.link, self.tls_link)]
            + [f"--put={Path(os.environ['PROGRAMS']) / name}" for name in ("sqsq-bridge", "sqsq-gateway")],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        clean_up(self.end_guest)
        self.sh("export AWS_EC2_METADATA_DISABLED=true")
        self.start_gateway()
        eventually(lambda: is_listening(self.moto_port))

    @staticmethod
    def make_certificate(folder):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=link", "-addext",
                        f"subjectAltName=IP:{HOST}", "-keyout", "key.pem", "-out", "authority.pem"],
                       cwd=folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(f"{folder}/authority.pem", f"{folder}/key.pem")
        return context

    def sh(self, command):
        self.guest.stdin.write(f'{{ {command}\n}} </dev/null 2>&1; printf "\\n@@ %d\\n" $?\n')
        self.guest.stdin.flush()
        lines = []
        while not (line := self.guest.stdout.readline()).startswith("@@ "):
            assert line, "the guest has ended"
            lines.append(line)
        assert line == "@@ 0\n", f"{command[:500]}: {''.join(lines)}"
        return "".join(lines).strip()

    def write(self, path, text):
        """The file appears whole."""
        self.sh(f"cat >{path}.new <<'END' && mv {path}.new {path}\n{text}\nEND")

    def start_gateway(self):
        self.sh(f"""rm -f printed; {KEYS} sqsq-gateway --listen 0.0.0.0:9324 >printed & gateway=$!
                    until [ -s printed ]; do sleep 0.1; kill -0 $gateway || break; done; [ -s printed ]""")

    def end_guest(self):
        self.guest.communicate("exit 0\n")
        assert self.guest.returncode == 0, "the rig failed the guest"
