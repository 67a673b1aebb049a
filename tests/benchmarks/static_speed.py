"""Times `gpuvet inspect` beside cuobjdump, and `gpuvet doctor --level static` beside collect_env.

Usage: static_speed.py GPUVET PYTORCH_PREFIX CUOBJDUMP
"""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

DRIVER_START = """
import ctypes, time
start = time.perf_counter()
status = ctypes.CDLL("libcuda.so.1").cuInit(0)
assert status == 0
print(time.perf_counter() - start)
"""


def run(command):
    """Returns the wall seconds, the CPU seconds and the standard output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    wall = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not result.stdout:
        sys.exit(f"{command[0]} printed nothing:\n{result.stderr}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, result.stdout


def compare(title, ours, baseline, rounds):
    """Interleaves the two after a warm-up of each, and returns their outputs."""
    outputs = run(ours)[2], run(baseline)[2]
    our_runs, baseline_runs = [], []
    for _ in range(rounds):
        our_runs += [run(ours) for _ in range(5)]
        baseline_runs.append(run(baseline))
    for column, clock in enumerate(("wall", "CPU")):
        mine, theirs = (
            statistics.median(each[column] for each in runs) for runs in (our_runs, baseline_runs)
        )
        print(
            f"{title}, {clock}: {mine * 1e3:.1f} ms against {theirs * 1e3:.0f} ms, {theirs / mine:.0f}x",
            flush=True,
        )
    return outputs


def report_driver_start(rounds):
    """The doctor must wait for cuInit, so no doctor is quicker than that call alone."""
    runs = [
        subprocess.run(
            [sys.executable, "-c", DRIVER_START], capture_output=True, text=True, check=False
        )
        for _ in range(5 * rounds)
    ]
    if seconds := [float(each.stdout) for each in runs if each.returncode == 0]:
        print(f"cuInit alone: {statistics.median(seconds) * 1e3:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gpuvet")
    parser.add_argument("prefix", type=Path)
    parser.add_argument("cuobjdump")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()

    library = next(given.prefix.glob("lib/python*/site-packages/torch/lib/libtorch_cuda.so"))
    report, listing = compare(
        "inspect",
        [given.gpuvet, "inspect", library, "--format", "json"],
        [given.cuobjdump, "--list-elf", library],
        given.rounds,
    )
    ours = {
        each["arch"]: each["count"]
        for each in json.loads(report)["gpu_code"]
        if each["kind"] == "sass"
    }
    theirs = Counter(re.findall(r"\.(sm_\w+)\.cubin", listing))
    if ours != theirs:
        sys.exit(f"the counts differ: {ours} against {dict(theirs)}")
    print(f"both count {sum(ours.values())} cubins, alike for each target")
    compare(
        "doctor",
        [given.gpuvet, "doctor", "--level", "static", "--env", given.prefix],
        [given.prefix / "bin/python", "-m", "torch.utils.collect_env"],
        given.rounds,
    )
    report_driver_start(given.rounds)


if __name__ == "__main__":
    main()
