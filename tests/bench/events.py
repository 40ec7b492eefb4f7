"""The main table: each workload's cost to the target, and its time through each interface."""

import functools
import re
import subprocess
import time
from dataclasses import replace

from tests.bench.core import AGENT, REPEATS, Bench, Cost, Job
from tests.bench.table import EVENTS, Row
from tests.bench.workloads import LOCAL_FILES, PERF_RECORD, Case, Words, kinds, programs

SMALL, LARGE = 5_000, 1_000_000
STRACE_UP_TO = 10_000  # events; past that it is many times slower than perf


def until_first_line(bench: Bench, case: Case) -> Cost:
    argv = [bench.host.program, "--target", bench.address, *case.ours, "--", *case.command]
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, argv)), env=bench.host.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        assert child.stdout and child.stdout.readline(), f"{case.name}: no events"
        seconds = time.perf_counter() - start
        while child.stdout.read(1 << 20):
            pass
    return Cost(seconds, 0, 0, 0)


def recording_jobs(bench: Bench, case: Case) -> dict[str, Job]:
    command = bench.timed(*case.command)
    packed = ["-z", "-o", "packed.data"]
    return {
        "alone": lambda: bench.command(*command),
        "Record": lambda: bench.tapline(["record", "-o", "tapline.data", *case.ours], command),
        "perf record": lambda: bench.command(*PERF_RECORD, *case.perf, *command),
        "perf record -z": lambda: bench.command(*PERF_RECORD, *packed, *case.perf, *command),
    }


def interface_jobs(bench: Bench, case: Case, events: int) -> dict[str, Job]:
    """They read the files that the recording jobs leave."""

    def live(*options: str) -> Job:
        return functools.partial(bench.tapline, [*options, *case.ours], case.command)

    def replay(*options: str) -> Job:
        files = [*LOCAL_FILES, "-i", "tapline.data", "-o", "/dev/null"]
        return functools.partial(bench.offline, *options, *files)

    def perf(*words: str) -> Job:
        return functools.partial(bench.command, "perf", *words, "-i", "perf.data")

    # A pipe holds little, so a host that had to queue behind the workload would lose events.
    favoured: Words = ["nice", "-n", "-10", bench.host.program]
    via = ["--via", f"nice -n 10 {AGENT} --stdio", "--fail-on-loss", *case.ours, "--", *case.command]
    jobs: dict[str, Job] = {
        "First event": lambda: until_first_line(bench, case),
        "Live text": live("trace"),
        "Live JSON": live("--format", "json"),
        "--via": lambda: bench.command(*favoured, *via),
        "perf script": perf("script"),
        "perf JSON": perf("data", "convert", "-f", "--to-json", "perf.json"),
        "perf report": perf("report", "--stdio"),
        "Replay text": replay("trace"),
        "Replay JSON": replay("--format", "json"),
        "Perfetto": replay("--format", "perfetto"),
        "Report": replay("report"),
    }
    has_stacks = "--call-graph" in case.ours
    if case.is_syscalls:
        jobs["perf trace -s"] = perf("trace", "-s", "-o", "/dev/null")
        jobs["Summary"] = replay("-s")
    if case.is_syscalls and not has_stacks:  # it prints none from a recording
        jobs["perf trace"] = perf("trace", "-o", "/dev/null")
    if case.is_syscalls and events <= STRACE_UP_TO:
        strace = ["strace", "-fo", "/dev/null", *(["-k"] if has_stacks else [])]
        jobs["strace"] = lambda: bench.command(*strace, *case.command)
    return jobs


def perf_kept(bench: Bench, case: Case) -> float:
    """How many events perf record -z wrote. It may have lost some."""
    report = ["perf", "report", "--stats", "-i", str(bench.folder / "packed.data")]
    stats = subprocess.check_output(report, text=True, stderr=subprocess.DEVNULL)
    return int(re.findall(r"SAMPLE events: +(\d+)", stats)[0]) / (2 if case.is_syscalls else 1)


def put_cost(bench: Bench, row: Row, case: Case, events: int, costs: dict[str, Cost]) -> None:
    alone, ours, perf, packed = (costs[name] for name in recording_jobs(bench, case))
    added = [(it.workload - alone.workload) / events * 1e9 for it in (ours, perf)]
    cpu = [(it.cpu - alone.cpu) / events * 1e9 for it in (ours, packed)]
    counts = {"tapline.data": events, "packed.data": perf_kept(bench, case)}
    sizes = [(bench.folder / name).stat().st_size / count for name, count in counts.items()]
    row.put("Time added", added[0], "ns", added[1])
    row.put("CPU added", cpu[0], "ns", cpu[1])
    row.put("Size", sizes[0], "B", sizes[1])
    row.put("Memory", ours.tracer_resident, "MiB", packed.tracer_resident)


def put_times(row: Row, costs: dict[str, Cost]) -> None:
    took = {name: cost.seconds * 1e3 for name, cost in costs.items()}

    def best(*peers: str) -> float:
        return min(took.get(peer, float("inf")) for peer in peers)

    text = best("perf trace", "perf script")
    live_text = min(took["perf record"] + text, best("strace"))
    peers = {
        "First event": None,
        "Record": best("perf record", "strace"),
        "Live text": live_text,
        "--via": live_text,
        "Live JSON": took["perf record"] + best("perf JSON"),
        "Replay text": text,
        "Replay JSON": best("perf JSON"),
        "Summary": best("perf trace -s"),
        "Perfetto": best("perf JSON"),
        "Report": best("perf report"),
    }
    for name, theirs in peers.items():
        if name in took:
            row.put(name, took[name], "ms", theirs)


def measure(bench: Bench, case: Case, every_interface: bool = True) -> None:
    jobs = recording_jobs(bench, case)
    jobs["Record"]()  # also warms the caches
    events = bench.events
    assert events, f"{case.name}: no events"
    # What tracing adds to a real program is a small difference, so that takes more rounds.
    costs = bench.medians(jobs, REPEATS + 2 * case.is_program)
    if every_interface:
        costs |= bench.medians(interface_jobs(bench, case, events))
    row = bench.table(EVENTS).row(case.name)
    row.put("Events", events, "")
    put_cost(bench, row, case, events, costs)
    put_times(row, costs)


def run(bench: Bench) -> None:
    for events in (SMALL, LARGE):
        with kinds(events) as cases:
            for case in cases:
                measure(bench, case)
    for case in programs(bench.folder):
        measure(bench, case)
        bare = replace(case, name=f"{case.name}, no payloads", selection=["--no-payloads"])
        measure(bench, bare, every_interface=False)
