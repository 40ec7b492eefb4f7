"""How fast a map is dumped, beside bpftool."""

import subprocess
from pathlib import Path

from tests.bench.core import Bench, Job
from tests.bench.table import EVENTS
from tests.harness import compile_program, wait_until
from tests.harness.files import ROOT, scratch
from tests.harness.host import Argument

REPEATS = 9  # a dump's time is a small difference between two sessions


def bpftool_seconds(bench: Bench, program: Path, fill: list[Argument]) -> tuple[float, float]:
    """As text and as JSON, while a session holds the map."""
    full = scratch() / "full"
    script = f"{' '.join(map(str, fill))}; touch {full}; exec sleep 600"
    holder = bench.host.start("--target", bench.address, "-e", program, "--", "sh", "-c", script)
    wait_until(full.exists, "the map to fill")
    dump = ["map", "dump", "name", "large"]
    jobs: dict[str, Job] = {
        "text": lambda: bench.command("bpftool", *dump),
        "JSON": lambda: bench.command("bpftool", "-j", *dump),
    }
    text, as_json = bench.medians(jobs).values()
    holder.interrupt(status=None)
    return text.seconds, as_json.seconds


def measure(bench: Bench, program: Path, entries: int) -> None:
    """A live time is what --map-dump adds to a session that fills the map."""
    fill: list[Argument] = [compile_program("extension_load", "x86_64"), "getppid", entries]
    dump: list[Argument] = ["-e", program, "--map-dump", "large"]
    json = ["--format", "json"]
    jobs: dict[str, Job] = {
        "without": lambda: bench.tapline(["-e", program], fill),
        "Record": lambda: bench.tapline(["record", "-o", "tapline.data", *dump], fill),
        "Live text": lambda: bench.tapline(dump, fill),
        "Live JSON": lambda: bench.tapline([*json, *dump], fill),
        "Replay text": lambda: bench.offline("-i", "tapline.data"),
        "Replay JSON": lambda: bench.offline(*json, "-i", "tapline.data"),
    }
    costs = bench.medians(jobs, REPEATS)
    without = costs.pop("without").seconds
    text, as_json = bpftool_seconds(bench, program, fill)
    row = bench.table(EVENTS).row("map dump")
    row.put("Events", entries, "")
    row.put("Size", (bench.folder / "tapline.data").stat().st_size / entries, "B")
    for name, cost in costs.items():
        ours = cost.seconds - (0 if "Replay" in name else without)
        row.put(name, ours * 1e3, "ms", (as_json if "JSON" in name else text) * 1e3)


def run(bench: Bench) -> None:
    source, program = ROOT / "tests/programs/bpf/outputs.bpf.c", bench.folder / "outputs.bpf.o"
    clang = ["clang", "-target", "bpf", "-O2", "-g", "-I/usr/include/x86_64-linux-gnu"]
    subprocess.run([*clang, "-c", "-o", program, source], check=True)
    for entries in (10_000, 100_000):
        measure(bench, program, entries)
