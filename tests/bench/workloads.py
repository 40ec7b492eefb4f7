"""What is traced, and how each tool is told to trace it."""

import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from tests.harness import BUILD, ROOT, compile_program, package_folders
from tests.harness.guest import free_ports
from tests.harness.host import Argument
from tests.system.watched import Watched

Words = Sequence[Argument]

RAW_SYSCALLS = ("-e", "raw_syscalls:sys_enter,raw_syscalls:sys_exit")
# At its fastest: with no build IDs and no search for BPF programs. Its buffers are Tapline's size.
PERF_RECORD = ("perf", "record", "-m", "2M", "-B", "-N", "--no-bpf-event", "-o", "perf.data")
# As perf does, Tapline reads programs where they lie, and so keeps no copy in its recording.
LOCAL_FILES = ("--sysroot", "/")


@dataclass
class Case:
    name: str
    command: Words
    selection: Words = ()
    perf: Words = RAW_SYSCALLS
    is_program: bool = False

    @property
    def ours(self) -> Words:
        return [*LOCAL_FILES, *self.selection]

    @property
    def is_syscalls(self) -> bool:
        return RAW_SYSCALLS[1] in self.perf


def dd(calls: int) -> Words:
    return ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={calls // 2}", "status=none"]


DD = dd(1_000_000)
# Not to stdout, which is a pipe to the host under Tapline and /dev/null under its rivals.
FIND = ["find", "/usr", "-xdev", "-fprint", "/dev/null"]


def compiler() -> Words:
    """Parses the test programs, four times over."""
    sources = sorted(ROOT.glob("tests/programs/*.c")) * 4
    return ["gcc", "-fsyntax-only", "-D_GNU_SOURCE", f"-I{ROOT}", *sources]


def web_server(folder: Path) -> Words:
    """nginx and its client, on loopback. It is unpacked and not installed, which would start it."""
    nginx, port = package_folders("x86_64", "nginx")[0] / "usr/sbin/nginx", free_ports(1)[0]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "page").write_text("tapline " * 500)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
        + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        + f"server {{ listen 127.0.0.1:{port}; root {folder}; }} }}"
    )
    script = f"""{nginx} -p {folder} -c nginx.conf -e stderr &
        until ab -q -n 1 http://127.0.0.1:{port}/page 2>&1; do sleep 0.005; done
        ab -q -k -c 16 -n 40000 http://127.0.0.1:{port}/page; kill $!; wait"""
    return ["sh", "-c", script]


def database(folder: Path) -> Words:
    """SQLite, a transaction for each row."""
    rows = (f"INSERT INTO t VALUES ({n}, hex(randomblob(40)));" for n in range(10_000))
    setup = "PRAGMA synchronous = OFF; DROP TABLE IF EXISTS t; CREATE TABLE t (n PRIMARY KEY, s);"
    (folder / "rows.sql").write_text("\n".join([setup, *rows]))
    return ["sqlite3", folder / "rows.db", f".read {folder}/rows.sql"]


def programs(folder: Path) -> list[Case]:
    """Every syscall of real programs."""
    commands: dict[str, Words] = {
        "find": FIND,
        "gcc": compiler(),
        "nginx": web_server(folder),
        "SQLite": database(folder),
        "160 threads": ["perf", "bench", "sched", "messaging", "-t", "-g", 4, "-l", 150],
    }
    return [Case(name, command, is_program=True) for name, command in commands.items()]


def watched(name: str) -> Watched:
    built = BUILD / "fixtures/watched/x86_64" / name
    subprocess.check_call(["env", "-u", "MAKEFLAGS", "make", "-s", built.relative_to(ROOT)], cwd=ROOT)
    return Watched("x86_64", "", built)


@contextlib.contextmanager
def perf_probes(program: Path, specs: dict[str, str]) -> Iterator[str]:
    """In a program of the benchmark's own, so that nothing else on the machine is touched."""
    group = f"tapline_bench_{os.getpid()}"
    try:
        for name, spec in specs.items():
            subprocess.check_call(["perf", "probe", "-q", "-x", program, f"{group}:{name}={spec}"])
        yield group
    finally:
        subprocess.check_call(["perf", "probe", "-q", "-d", f"{group}:*"])


@contextlib.contextmanager
def kinds(events: int) -> Iterator[list[Case]]:
    """Each kind of event. Those that cost microseconds each get a fifth of `events`."""
    probed, stores = compile_program("probed", "x86_64"), watched("watched-fp")
    switches = ["-e", "sched:sched_switch"]
    stacks = ["--call-graph", "fp"]
    specs = {"entry": "rare n", "return": "rare%return %ax"}
    few = events // 5
    with perf_probes(probed, specs) as group:
        yield [
            Case("syscalls", dd(events)),
            Case("syscalls, no payloads", dd(events), ["--no-payloads"]),
            Case("syscalls with stacks", dd(few), stacks, [*RAW_SYSCALLS, *stacks]),
            Case(
                "tracepoint", ["perf", "bench", "sched", "pipe", "-l", few // 2], switches, switches
            ),
            Case(
                "breakpoint",
                [stores.built, "stores", few],
                ["-e", f"mem:counter@{stores.built}:w", "--max-hit-rate", 10**7],
                ["-e", f"mem:{stores.address_of('counter'):#x}:w", "-c", 1],
            ),
            *(
                Case(
                    f"probe, {name}",
                    [probed, "repeat", few],
                    ["-e", f"uprobe:{probed}:{spec}"],
                    ["-e", f"{group}:{name}*"],
                )
                for name, spec in specs.items()
            ),
        ]
