"""Who gets in, and how each side knows the other."""

import re
import shlex
import subprocess

from tests.harness import BOARD, BOTH, GuestTest, HostTest, on
from tests.harness.guest import AGENT
from tests.harness.host import authorized_keys


class UserKey(HostTest):
    def test_is_made_once_and_kept_private(self) -> None:
        user = self.new_host(stranger=True)
        line = user.run("key").stdout
        self.assertEqual(line.count("\n"), 1)
        self.assertEqual(user.run("key").stdout, line)
        self.assertNotEqual(authorized_keys(), line)
        secrets = [f for f in user.config.rglob("*") if f.is_file() and "PRIVATE" in f.read_text()]
        self.assertEqual([file.stat().st_mode & 0o777 for file in secrets], [0o600])


class Keys(GuestTest):
    def s_client(self, *options: str) -> str:
        command = ["openssl", "s_client", "-connect", self.guest.address(), "-ign_eof", *options]
        done = subprocess.run(command, input=b"", capture_output=True, timeout=60)
        return (done.stdout + done.stderr).decode(errors="replace")

    @on(*BOTH, BOARD)
    def test_stranger_runs_nothing_and_learns_nothing(self) -> None:
        stranger = self.new_host(self.host.options, stranger=True)
        for args in (["info"], ["--", "touch", "/tmp/intruder"]):
            refusal = stranger.run(*args, status=125)
            self.assert_refused(refusal, "authorized_keys")
            self.assertNotIn(self.guest.sh("uname -r"), refusal.stderr)
        self.guest.run("test ! -e /tmp/intruder")

    @on(*BOTH, BOARD)
    def test_openssl_sees_tls_1_3_and_gets_no_data(self) -> None:
        transcript = self.s_client()
        self.assertIn("TLSv1.3, Cipher is TLS_CHACHA20_POLY1305_SHA256", transcript)
        self.assertNotIn(self.guest.sh("uname -r"), transcript)

    def test_older_tls_is_refused(self) -> None:
        self.assertIn("Cipher is (NONE)", self.s_client("-tls1_2"))

    def test_changed_device_key(self) -> None:
        host = self.new_host(["--target", self.guest.address(7462)])
        for key in ("first", "first", "second"):
            self.guest.end_spawned()
            self.guest.spawn_agent("--key", f"/tmp/{key}.key")
            result = host.run("info", status=0 if key == "first" else 125)
        self.assert_refused(result, "key")
        host.run("--", "touch", "/tmp/impostor", status=125)
        self.guest.run("test ! -e /tmp/impostor")
        host.run("--accept-any-key", "info")
        host.run("info", status=125)

        cure = re.search(r"host-decode (key [^`\"\n]*)", result.stderr)
        assert cure, result.stderr
        host.options = []
        host.run(*shlex.split(cure[1]))
        host.run("--target", self.guest.address(7462), "info")

        (host.config / "tapline/config").write_text(f'[target "lab"]\naddress = {self.guest.address(7462)}')
        host.run("key", "--forget", "lab")
        self.assertEqual((host.config / "tapline/known_targets").read_text(), "")

    @on(BOARD)
    def test_authorized_keys_as_an_editor_leaves_it(self) -> None:
        other = self.new_host(stranger=True).run("key").stdout
        text = f"\ufeff# the lab\n\n{other}  {authorized_keys()}".replace("\n", "\r\n").rstrip()
        self.guest.spawn_agent("--authorized-keys", self.guest.put(text, "/tmp/edited"))
        self.offline.run("--target", self.guest.address(7462), "info")

    def test_agent_does_not_listen_with_no_keys(self) -> None:
        self.assertTrue(self.guest.agent_pid)
        for file in (self.guest.put("# nobody\n", "/tmp/no-keys"), "/nope"):
            result = self.guest.run(f"{AGENT} --listen 0.0.0.0:7463 --authorized-keys {file}", None)
            self.assertNotEqual(result.status, 0)
            self.assert_refused(result, "host-decode key")
