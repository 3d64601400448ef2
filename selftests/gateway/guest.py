# SPDX-License-Identifier: GPL-2.0
"""Guests with a gateway in them, for the tests in Python."""

import contextlib
import os
import socket
import subprocess


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def make_gateway(*options, **variables):
    """Runs what `make gateway` does, and gives the URL and a shell script of the settings that it prints."""
    port = free_port()
    with subprocess.Popen(["tools/gateway/in-guest", str(port), *options], env={**os.environ, **variables},
                          stdout=subprocess.PIPE, text=True) as guest:
        try:
            settings = ""
            while "# It is running" not in settings:
                line = guest.stdout.readline()
                assert line, "the guest has ended"
                settings += line
            yield f"http://127.0.0.1:{port}", settings
        finally:
            guest.terminate()


def run_with(settings, *command, **options):
    return subprocess.run(["sh", "-c", settings + 'exec "$@"', "sh", *command],
                          stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", **options)
