# SPDX-License-Identifier: GPL-2.0
"""OpenTofu's AWS provider against an emulator. selftests/gateway/run starts this."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from guest import make_gateway, run_with


class OpenTofu(unittest.TestCase):
    def setUp(self):
        self.client = Path(os.environ["CLIENT_DIR"])
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        endpoint, self.settings = self.enterContext(make_gateway("--emulator"))
        shutil.copy(Path(__file__).with_name("queues.tf"), self.folder)
        # With a mirror and no other way to install a provider, it asks no registry.
        (self.folder / "tofurc").write_text(
            f'provider_installation {{\n  filesystem_mirror {{ path = "{self.client}/plugins" }}\n}}\n')
        # The settings point every service at the guest. The proxy would end any other request there too.
        self.environment = {**os.environ, "HOME": str(self.folder), "TF_CLI_CONFIG_FILE": str(self.folder / "tofurc"),
                            "CHECKPOINT_DISABLE": "1", "HTTP_PROXY": endpoint, "HTTPS_PROXY": endpoint}

    def tofu(self, command, *options):
        result = run_with(self.settings, self.client / "bin/tofu", command, "-no-color", *options,
                          cwd=self.folder, env=self.environment, timeout=900)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("Warning: AWS", result.stdout)
        return result.stdout

    def test_apply_change_and_destroy_without_drift(self):
        self.tofu("fmt", "-check", "-diff")
        self.tofu("init")
        self.assertIn("6 added, 0 changed", self.tofu("apply", "-auto-approve"))
        self.assertIn("No changes.", self.tofu("plan", "-detailed-exitcode"))
        self.assertIn("0 added, 2 changed", self.tofu("apply", "-auto-approve", "-var", "tries=7"))
        self.assertIn("No changes.", self.tofu("plan", "-detailed-exitcode", "-var", "tries=7"))
        self.assertIn("6 destroyed", self.tofu("destroy", "-auto-approve"))


if __name__ == "__main__":
    unittest.main(verbosity=2)
