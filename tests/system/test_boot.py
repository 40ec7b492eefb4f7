"""A device that records its own boot."""

from pathlib import Path

from tests.harness import BOARD, BOTH, BUILD, ROOT, Guest, GuestTest, HostTest, on
from tests.harness.files import compile_program, scratch
from tests.harness.guest import AGENT
from tests.system.probed import with_shared_index
from tests.system.watched import in_order, names

RECORDING = "/var/log/tapline-boot.data"
FIRST = "/sbin/tapline-agent"
BPF_PROGRAM = ROOT / "tests/programs/bpf/boot.bpf.c"
RC = "#!/bin/sh\nmkdir -p /var/log; /bin/echo early >/dev/null; /extension_load getppid 1\n"


class Boot(GuestTest):
    def plan(self, *options: str | Path) -> Path:
        path = scratch() / "boot.plan"
        with_shared_index(self.offline).run("plan", "-o", path, *options)
        return path

    @on(BOARD, *BOTH)
    def test_as_the_first_process(self) -> None:
        events = f"%process,mount,write,getppid,{BPF_PROGRAM}"
        plan = self.plan("-k", self.target.path("vmlinux"), "-g", "-e", events)
        script = scratch() / "rc"
        script.write_text(RC)
        script.chmod(0o755)
        load = compile_program("extension_load", self.target.arch)
        files = {FIRST: BUILD / self.target.arch / "tapline-agent", "/boot.plan": plan, "/extension_load": load}
        console = "ttyS0" if self.target.arch == "x86_64" else "ttyAMA0"
        line = f"console={console} quiet no_timer_check random.trust_cpu=on rdinit={FIRST} splash"
        options = ["-append", f"{line} -- --boot /boot.plan --then /init"]
        memory = ["-m", "64"] if self.target == BOARD else []
        empty = {f"{folder}/.keep": script for folder in ("/proc", "/sys")}
        guest = Guest(self.target, options + memory, files | empty | {"/etc/boot.d/rc": script})
        self.addCleanup(guest.shut_down)

        # It began before its folder was there, and follows its path when that is mounted over.
        guest.wait_until(f"test -s {RECORDING}")
        guest.sh("mount -t tmpfs none /var/log; /bin/echo late")
        guest.sh("kill $(pidof tapline-agent)")
        guest.wait_until("! grep -qx tapline-agent /proc/*/comm")
        self.assertEqual(guest.sh("grep -c ' proc \\| sysfs ' /proc/mounts"), "2")

        self.new_host(["--target", guest.address()]).run("fetch", "-o", plan.parent / "data")
        result = self.offline.json("-i", plan.parent / "data", "--sysroot", load.parent)
        self.assertEqual(result.stderr, f"{result.totals[0]} events, 0 lost\n")
        started = result.values("execve", "argv")
        self.assertEqual(started[0][:2], ["/bin/busybox", "mkdir"])
        self.assertIn(["/bin/echo", "early"], started)
        self.assertIn(["/bin/echo", "late"], started)
        self.assertEqual(guest.get("/proc/1/cmdline"), b"/bin/busybox\0sh\0/init\0splash\0")
        self.assertEqual({it["ret"] for it in result.named("mount")}, {0})
        self.assertIn("1</dev/null>", self.offline.run("-i", plan.parent / "data").stdout)

        (call,) = (it for it in result.named("getppid") if it["comm"] == load.name)
        self.assertTrue(in_order(["main", "_start"], names(call)), call)
        steps = [it["args"] for it in result.named("steps")]
        places = [step["place"] for step in steps if step["pid"] == call["pid"]]
        self.assertEqual(places, ["function", "tracepoint"])

    def record(self, script: str, *options: str) -> Path:
        plan = self.plan("--arch", self.target.arch, "--record-to", "/tmp/boot.data", *options)
        return self.record_by(plan, script)

    def record_by(self, plan: Path, script: str) -> Path:
        assert self.guest.agent_pid
        self.guest.run(f"{AGENT} --boot {self.guest.put(plan, '/tmp/plan')} >/dev/console 2>&1")
        self.guest.run(script)
        self.guest.wait_until(f'test "$(pidof tapline-agent)" = {self.guest.agent_pid}')
        self.host.run("fetch", "/tmp/boot.data")
        return self.host.folder / "tapline.data"

    @on(BOARD)
    def test_the_file_is_bounded_and_an_earlier_one_is_kept(self) -> None:
        self.addCleanup(self.guest.run, "rm -f /tmp/boot.data*")
        data = self.record("cd /tmp", "-e", "chdir,execve", "--stop-after", "1s")
        first = data.read_bytes()
        busy = f'until test "$(pidof tapline-agent)" = {self.guest.agent_pid}; do ls -lR /sys; done'
        data = self.record(f"{busy} >/dev/null 2>&1; true", "--max-size", "64K")
        result = self.offline.run("-i", data)
        self.assertLessEqual(data.stat().st_size, 65536)
        self.assertIn("ends here, where it reached --max-size", result.stderr)
        self.assertGreater(result.totals[0], 0)
        self.assertEqual(self.guest.get("/tmp/boot.data.old"), first)
        self.assertEqual(data.with_suffix(".data.old").read_bytes(), first)

    @on(BOARD)
    def test_the_plan_of_an_earlier_release_records_in_its_format(self) -> None:
        self.addCleanup(self.guest.run, "rm -f /tmp/boot.data*")
        script = f"cd /tmp; kill $(pidof tapline-agent | xargs -n 1 | grep -vx {self.guest.agent_pid})"
        data = self.record_by(ROOT / "tests/recordings/0.1.0-x86_64.plan", f"{script}; true")
        self.assertEqual(data.read_bytes()[8], 1)
        self.assertIn("/tmp", self.offline.json("-i", data).values("chdir", "filename"))

    @on(BOARD)
    def test_a_bad_plan_does_not_stop_the_boot(self) -> None:
        assert self.guest.agent_pid
        foreign = self.plan("--arch", "arm64").read_bytes()
        for content, cause in ((foreign, "another architecture"), (foreign[:-1], "not a whole plan")):
            plan = self.guest.put(content, "/tmp/plan")
            result = self.guest.run(f"{AGENT} --boot {plan} --then /bin/echo on")
            self.assertEqual(result.stdout, "on\n")
            self.assertIn(cause, result.stderr)
        self.assertIn("cannot read the plan", self.guest.run(f"{AGENT} --boot /no", 125).stderr)


class Planning(HostTest):
    def test_bad_input(self) -> None:
        for options, cause in (
            ("", "-k, or --arch"),
            ("--arch mips", "--arch x86_64 or --arch arm64"),
            ("--arch arm64 -e probe:vfs_read", "only for a running kernel"),
            ("--arch arm64 -e opnat", "did you mean"),
            ("--arch arm64 --record-to data", "full path"),
        ):
            self.assert_refused(self.offline.run("plan", *options.split(), status=125), cause)
        self.assertFalse((self.offline.folder / "boot.plan").exists())
