"""Recordings: where they go, how they wrap, and what is left of a damaged one."""

import json
import subprocess
from pathlib import Path
from typing import Any

from tests.harness import BOARD, ROOT, X86_6_1, Event, GuestTest, HostTest, Result, on
from tests.harness.host import Argument
from tests.system.probed import events, with_shared_index
from tests.system.watched import install, names

OLD_RECORDINGS = sorted(ROOT.glob("tests/recordings/*.data"))


def facts(event: Event) -> dict[str, Any]:
    """What must read the same for ever. How other arguments are shown may improve."""
    keys = ("type", "target", "time_ns", "name", "pid", "tid", "comm", "ret", "duration_ns")
    strings = {name: event.get("args", {}).get(name) for name in ("filename", "argv")}
    status = event.get("args", {}).get("statbuf")
    numbers = {key: status[key] for key in ("st_ino", "st_size")} if isinstance(status, dict) else {}
    return {key: event.get(key) for key in keys} | strings | numbers


class OldRecordings(HostTest):
    def replay(self, data: bytes, status: int | None = 0) -> Result:
        (self.offline.folder / "copy").write_bytes(data)
        return self.offline.json("-i", "copy", status=status)

    def test_stay_readable(self) -> None:
        self.assertTrue(OLD_RECORDINGS)
        for path in OLD_RECORDINGS:
            expected = map(json.loads, path.with_suffix(".json").read_text().splitlines())
            records = self.replay(path.read_bytes()).records
            self.assertEqual(list(map(facts, records)), list(map(facts, expected)), path)

    def test_cut_anywhere_gives_the_start_and_says_so(self) -> None:
        data = OLD_RECORDINGS[0].read_bytes()
        whole = self.replay(data).events
        counts = []
        for size in (0, 5, *range(16, len(data), len(data) // 20), len(data) - 1):
            cut = self.replay(data[:size], status=None)
            self.assertIn(cut.status, (0, 125))
            self.assertRegex(cut.stderr, "empty|short|cut|ends before", size)
            self.assertEqual(cut.events, whole[: len(cut.events)], size)
            counts.append(len(cut.events))
        self.assertEqual((counts[0], counts[-1]), (0, len(whole)))
        self.assertGreater(len(set(counts)), 2)

    def test_damage_in_the_middle_costs_only_its_frame(self) -> None:
        data = bytearray(OLD_RECORDINGS[0].read_bytes())
        whole = list(map(facts, self.replay(data).events))
        data[len(data) // 2] ^= 1
        damaged = self.replay(data)
        left = list(map(facts, damaged.events))
        self.assertIn("damaged", damaged.stderr)
        self.assertLess(len(left), len(whole))
        self.assertEqual(left, [event for event in whole if event in left])
        self.assertEqual((left[0], left[-1]), (whole[0], whole[-1]))

    def test_a_bundle_still_tells_of_damage(self) -> None:
        data = bytearray(OLD_RECORDINGS[0].read_bytes())
        data[len(data) // 2] ^= 1
        damaged = self.replay(data)
        self.offline.run("record", "--bundle", "-i", "copy")
        bundled = self.offline.json("-i", "tapline.data")
        self.assertEqual((bundled.records, bundled.totals), (damaged.records, damaged.totals))
        self.assertIn("1 frames are missing", bundled.stderr)
        for line in ("record -i copy", "record -i copy --bundle -e openat"):
            self.assert_refused(self.offline.run(*line.split(), status=125), "bundle")

    def test_other_file(self) -> None:
        self.assert_refused(self.replay(b"PERFILE2" + bytes(100), status=125), "recording")


class NewRecordings(GuestTest):
    def recording(self, suffix: str = "") -> Path:
        return self.host.folder / f"tapline.data{suffix}"

    def test_replays_with_no_target(self) -> None:
        self.recording().write_text("the last one")
        recorded = self.host.run("record", "--", "cat", "/etc/passwd")
        replayed = self.offline.json("trace", "-i", self.recording())
        live = self.host.json("--", "cat", "/etc/passwd")
        self.assertEqual([e["name"] for e in replayed.events], [e["name"] for e in live.events])
        self.assertEqual(replayed.values("openat", "filename"), ["/etc/passwd"])
        self.assertEqual((recorded.stdout, recorded.totals), ("", replayed.totals))
        self.assertEqual(self.recording().stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.recording(".old").read_text(), "the last one")

    @on(X86_6_1)
    def test_threads_print_a_file_as_one_thread_prints_a_pipe(self) -> None:
        """Short lines among signals and exits, then lines so long that a helper leaves some."""
        turn = f"ls -lR /bin /etc >/dev/null; {self.guest.program('flood')} 9000; sh -c 'kill $$'"
        folder = "/tmp/" + "/".join(["n" * 200] * 4)
        copy = "head -c 12000 /dev/zero >a; dd if=a of=b bs=1 2>/dev/null"
        long = f"mkdir -p {folder}; cd {folder}; {copy}; cd /; rm -r /tmp/nnn*"
        script = f"for n in 1 2 3 4; do {turn}; done; {long}"
        recorded = self.host.run("record", "--buffer-size", "64M", "sh", "-c", script)
        self.assertEqual(recorded.totals[1], 0)
        self.assertGreater(recorded.totals[0], 60000)
        choices = ("trace", "script", "--format json", "--failure", "--comm flood --time +1ms,")
        for choice in (*choices, "--max-events 30000", "-s"):
            with self.subTest(choice):
                argv = [str(self.offline.program), *choice.split(), "-i", "-"]
                data = self.recording().read_bytes()
                piped = subprocess.run(
                    argv, input=data, env=self.offline.env, capture_output=True, check=True
                )
                read = self.offline.run(*choice.split(), "-i", self.recording())
                self.assertTrue(read.stdout and read.stdout == piped.stdout.decode())
                self.assertEqual(read.stderr, piped.stderr.decode())

    @on(BOARD)
    def test_keep_holds_the_newest(self) -> None:
        """About 10 MB go into 8. The buffer can hold them all, however slow the agent is."""
        self.guest.sh("touch /tmp/go")
        script = f"cd /first; {self.guest.program('flood')} 3300 4000; cd /last; true"
        options = ["--keep", "8M", "--buffer-size", "64M", "-e", "chdir"]
        recorded = self.host.run("record", *options, "sh", "-c", script)
        self.assertEqual(recorded.totals, (3302, 0))
        self.assertIn(self.recording().stat().st_size, range(7 << 20, (8 << 20) + 1))
        replayed = self.offline.json("-i", self.recording())
        paths = replayed.values("chdir", "filename")
        self.assertEqual(paths[-1], "/last")
        self.assertNotIn("/first", paths)
        self.assertGreater(len(paths), 2000)
        times = [event["time_ns"] for event in replayed.events]
        self.assertEqual(times, sorted(times))

    @on(X86_6_1)
    def test_keep_names_every_stack_that_is_left(self) -> None:
        """The program is mapped, and the device's files are fetched, long before the oldest event."""
        self.guest.sh("touch /tmp/go")
        flood = self.guest.program("flood", "-fno-omit-frame-pointer")
        options = ["--keep", "24M", "--buffer-size", "128M", "--call-graph", "fp", "-e", "chdir"]
        host = self.new_host(self.host.options, optimized=True)
        host.run("record", *options, "-e", "probe:set_fs_pwd", "sh", "-c", f"cd /; {flood} 9000 4000; cd /")
        replayed = self.offline.json("-i", host.folder / "tapline.data")
        *calls, probe, _ = replayed.events
        self.assertIn("overwritten", replayed.stderr)
        self.assertLess(len(calls), 9000)
        self.assertEqual({names(call)[0] for call in calls}, {"chdir"})
        self.assertEqual(names(probe)[0], "set_fs_pwd")


class Bundles(GuestTest):
    def test_reads_the_same_with_no_debug_files(self) -> None:
        watched = install(self.guest)
        files: list[Argument] = [*watched.sysroot, "-k", self.target.path("vmlinux")]
        terms = ["mem:counter:w", "getppid", f"uprobe:{watched.path}:middle value state"]
        terms += ["probe:do_exit code", "sched:sched_process_exit"]
        host = with_shared_index(self.host)
        host.run("record", *files, "-g", *events(*terms), "-o", "plain", watched.path, "mixed", 20)
        host.options = []
        host.run("record", "--bundle", *files, "-i", "plain", "-o", self.offline.folder / "bundle")

        for way in (["--format", "json"], ["trace"], ["script", "-F", "+srcline,+addr,+symoff"]):
            expected = host.run(*way, *files, "-i", "plain")
            self.assertEqual(self.offline.run(*way, "-i", "bundle"), expected)
        hit = self.offline.json("-i", "bundle").named("mem:counter")[0]
        self.assertEqual(names(hit)[:2], ["put", "store"])
        self.assertRegex(f"{hit['stack'][0]['file']}:{hit['stack'][0]['line']}", r"main\.c:\d+")
        self.assertIn("this is a bundle", self.offline.run("info", "-i", "bundle").stdout)
        self.assertLess((self.offline.folder / "bundle").stat().st_size, 32 << 10)

    @on(X86_6_1)
    def test_a_run_that_ctrl_c_ends(self) -> None:
        watched = install(self.guest)
        (self.host.folder / "tapline.data").write_text("the last one")
        options = ["--bundle", *watched.sysroot, "-ge", "getppid", "--comm", "watched"]
        session = self.host.start("record", *options, "--ready-file", "ready")
        session.wait_until((self.host.folder / "ready").exists, "the ready file")
        self.guest.sh(f"{watched.path} mixed 1")
        self.assertEqual(session.interrupt().totals, (1, 0))

        bundle, old = sorted(self.host.folder.glob("tapline.data*"))
        (event,) = self.offline.json("-i", bundle).events
        self.assertEqual(names(event)[:3], ["getppid", "mixed", "main"])
        self.assertEqual((bundle.stat().st_mode & 0o777, old.read_text()), (0o600, "the last one"))
        refused = self.host.run("record", "--bundle", "-o", "/dev/null", "true", status=125)
        self.assert_refused(refused, "must name a file")
