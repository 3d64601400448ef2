# SPDX-License-Identifier: GPL-2.0
"""The Python examples of the README and of docs/ work, and print what the pages say."""

import contextlib
import io
import re
from pathlib import Path

from helpers import QueueTest, destroy_queues

EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```output python\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


class Docs(QueueTest):
    def test_each_example_runs_by_itself(self):
        pages = set()
        for page in Path().glob("*.md"):
            text = page.read_text()
            for example in EXAMPLE.finditer(text):
                # The others are for the gateway's clients.
                if "import sqsq" not in example[1]:
                    continue
                pages.add(page.name)
                destroy_queues()
                # The padding gives a traceback the page's own line numbers.
                code = compile("\n" * text.count("\n", 0, example.start(1)) + example[1], page.name, "exec")
                with contextlib.redirect_stdout(io.StringIO()) as output:
                    exec(code, {"__name__": "__main__"})
                self.assertEqual(output.getvalue(), example[2] or "", f"in {page.name}:\n{example[1]}")
        self.assertIn("python.md", pages)
