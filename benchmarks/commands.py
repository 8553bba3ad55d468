"""Runs a command as a user would, and measures it."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

P2APP = Path(sys.executable).with_name("p2app")


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    # Of the command and its workers together.
    peak_gigabytes: float


def p2app(*arguments: object, cores: int | None = None) -> Cost:
    return measure(P2APP, *arguments, cores=cores)


def measure(*command: object, cores: int | None = None) -> Cost:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=subprocess.STDOUT,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error, OSError):
                together = sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
                peak = max(peak, together, _high_water_bytes(process))
            time.sleep(min(0.25, 0.005 + (time.perf_counter() - started) / 100))
        _, status, usage = ended
        if status:
            output.seek(0)
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{output.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak / 1e9)


def _high_water_bytes(process: psutil.Process) -> int:
    """`ru_maxrss` would count the benchmark's own memory, from before the fork."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0
