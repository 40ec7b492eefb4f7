"""How soon and how fast events reach the screen."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import time

from tests.bench.core import Bench, Cost, Job
from tests.bench.workloads import DD, dd
from tests.harness import BUILD, compile_program
from tests.harness.files import scratch


def rate(bench: Bench) -> None:
    """The highest of some rates that the program reaches and at which no event is lost."""
    paced, best = compile_program("paced", "x86_64"), 0.0
    with contextlib.suppress(AssertionError):
        for calls in range(500_000, 3_000_000, 250_000):
            cost = bench.tapline(["trace"], [paced, bench.stopwatch, calls, 4 * calls])
            best = max(best, 4 * calls / cost.workload)
            if cost.workload > 4.2:
                break
    bench.compare("Live text for 4 s with none lost", best, "calls/s")


def growth(bench: Bench) -> None:
    jobs: dict[str, Job] = {}
    for calls in (1_000_000, 10_000_000):
        name = f"{calls}.data"
        bench.tapline(["record", "-o", name], dd(calls))
        jobs[name] = functools.partial(bench.offline, "trace", "-i", name)
    small, large = bench.medians(jobs, repeats=9).values()
    measure, peer = "Replay of ten million calls", "a million"
    bench.compare(measure, large.seconds * 1e3, "ms", peer, small.seconds * 1e3)
    bench.compare(f"{measure}, memory", large.resident, "MiB", peer, small.resident)


def delay(bench: Bench) -> None:
    """From a call's end to its line, on a quiet target. Here both sides share one clock."""
    script = "for n in $(seq 20); do sleep 0.13; cd /; done"
    options = ["--target", bench.address, "--format", "json", "-e", "chdir"]
    argv = [str(bench.host.program), *options, "--", "sh", "-c", script]
    with subprocess.Popen(
        argv, env=bench.host.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        assert child.stdout
        arrivals = [(time.monotonic_ns(), json.loads(line)) for line in child.stdout]
    delays = [now - e["time_ns"] - e["duration_ns"] for now, e in arrivals if "duration_ns" in e]
    bench.compare("From a call to its line, worst of 20", max(delays) / 1e6, "ms")


def with_host_stopped(bench: Bench) -> Cost:
    """Runs dd while host-decode is stopped."""
    go, done, ready = (scratch() / name for name in ("go", "done", "ready"))
    os.mkfifo(go)
    os.mkfifo(done)
    script = f'cat {go}; "$@"; : >{done}'
    options = ["--target", bench.address, "--ready-file", str(ready), "-o", "/dev/null"]
    session = bench.host.start("record", *options, "sh", "-c", script, "sh", *bench.timed(*DD))
    session.wait_until(ready.exists, "the session to begin")
    with go.open("w"):
        session.process.send_signal(signal.SIGSTOP)
    done.read_text()
    session.process.send_signal(signal.SIGCONT)
    session.finish()
    return Cost(0, 0, 0, float(bench.stopwatch.read_text().split()[0]))


def stall(bench: Bench) -> None:
    jobs: dict[str, Job] = {
        "stopped": lambda: with_host_stopped(bench),
        "reading": lambda: bench.tapline(["record", "-o", "/dev/null"], bench.timed(*DD)),
    }
    stopped, reading = (cost.workload * 1000 for cost in bench.medians(jobs).values())
    bench.compare("dd with the host stalled", stopped, "ms", "reading", reading)


def run(bench: Bench) -> None:
    rate(bench)
    growth(bench)
    delay(bench)
    stall(bench)
    for arch in ("x86_64", "arm64"):
        size = (BUILD / arch / "tapline-agent").stat().st_size
        bench.compare(f"The {arch} agent's file", size / 1024, "KiB")
