# SPDX-License-Identifier: GPL-2.0
"""Runs the tests beside this file, and prints TAP with each failure's details before its result."""

import sys
import textwrap
import unittest


class TapResult(unittest.TestResult):
    def stopTest(self, test):
        super().stopTest(test)
        problems = self.errors + self.failures
        for _, details in problems:
            print(textwrap.indent(details, "# "))
        print("not ok" if problems else "ok", self.testsRun, test.id(), flush=True)
        self.errors, self.failures = [], []


tests = unittest.defaultTestLoader.discover(".", sys.argv[1] if len(sys.argv) > 1 else "*_test.py")
print(f"1..{tests.countTestCases()}", flush=True)
tests.run(TapResult())
