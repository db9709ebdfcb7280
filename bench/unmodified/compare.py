"""Times unmodified OpenCL programs with and without clmulti-run, and checks their results.

The exit status is 1 if a program fails or its results differ. A missed speed does not change it.
"""

from __future__ import annotations

import argparse
import dataclasses
import importlib.util
import json
import math
import os
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import table
from worker import Worker, WorkerError

Command = tuple[str, ...]

SHORT_PROGRAMS = ("waves", "arrays")


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.launcher = (str(options.bin / "clmulti-run"), "--quiet", "--")
        self.plain = (str(options.bin / "unmodified_programs"),) + ("--quick",) * options.quick
        self.pairs: dict[Command, tuple[Worker, Worker]] = {}
        self.pool = ThreadPoolExecutor(max(2, os.cpu_count() or 1))

    def list_rows(self) -> tuple[str, dict[str, Command]]:
        """The device's name, and the command that has each row."""
        listing = self.pair(self.plain)[0].ask("list")
        commands: dict[str, Command] = {}
        if importlib.util.find_spec("pyopencl") is None:
            print(f"{sys.executable} has no PyOpenCL, so its rows are left out", file=sys.stderr)
        else:
            script = Path(__file__).with_name("pyopencl_programs.py")
            python = (sys.executable, str(script), listing["device"])
            commands = dict.fromkeys(self.pair(python)[0].ask("list")["rows"], python)
        return listing["device"], commands | dict.fromkeys(listing["rows"], self.plain)

    def pair(self, command: Command) -> tuple[Worker, Worker]:
        """The program without the layer and with it. Both stay alive from row to row."""
        if command not in self.pairs:
            self.pairs[command] = Worker(command), Worker(self.launcher + command)
        return self.pairs[command]

    def fill_caches(self, name: str, command: Command) -> None:
        worker = Worker(self.launcher + command)
        worker.ask("open", name)
        worker.settle(self.options.compile_seconds)
        worker.close()

    def measure(self, name: str, command: Command) -> table.Row:
        pair = without, layered = self.pair(command)
        list(self.pool.map(lambda worker: worker.ask("open", name), pair))
        layered.settle(0.1 * self.options.effort)
        counts = [math.ceil(0.02 * self.options.effort / min(w.ask("run", 2))) for w in pair]
        turns = [[worker.time(count) for worker, count in zip(pair, counts)] for _ in range(3)]
        seconds_without, seconds_with = map(statistics.median, zip(*turns))
        launches, driver_launches = layered.launches_of_a_round()
        digests = set(self.pool.map(lambda worker: worker.ask("digest"), (without, layered)))
        return table.Row(
            name, seconds_without, seconds_with, launches, driver_launches, len(digests) == 1
        )

    def measure_short_runs(self, warm: table.Row) -> table.ShortRuns:
        rounds = math.ceil(0.05 / warm.seconds_without)
        with tempfile.TemporaryDirectory() as folder:
            names = ("CLMULTI_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")
            empty_caches = {name: f"{folder}/{name}" for name in names}

            def run_once(command: Command) -> tuple[float, float, float]:
                """The seconds until the work begins, of the work, and after it."""
                begun = time.perf_counter()
                worker = Worker(command, empty_caches)
                worker.ask("open", warm.name)
                ready = time.perf_counter()
                work = sum(worker.ask("run", rounds))
                done = time.perf_counter()
                worker.close()
                return ready - begun, work, time.perf_counter() - done

            run_once(self.plain)  # The driver compiles the program's own kernels.
            runs = [(run_once(self.plain), run_once(self.launcher + self.plain)) for _ in range(5)]
        starts, works, ends = zip(*(without for without, _ in runs))
        layered_starts, layered_works, layered_ends = zip(*(layered for _, layered in runs))
        return table.ShortRuns(
            f"short.{warm.name.rpartition('.')[2]}",
            [statistics.median(works) / work for work in layered_works],
            warm.gain,
            min(layered_starts[2:]) - min(starts[2:]),
            max(layered_ends) - statistics.median(ends),
        )

    def close(self) -> None:
        while self.pairs:
            for worker in self.pairs.popitem()[1]:
                worker.close()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="?", default="", help="a regular expression that the rows' names must hold")
    add("--bin", type=Path, required=True, help="the folder of clmulti-run and unmodified_programs")
    add("--effort", type=float, default=1, help="multiplies the time spent on each row")
    add("--compile-seconds", type=float, default=4, help="how long to wait for a further compile")
    add("--json", type=Path, help="also write the figures to this file")
    add("--quick", action="store_true", help="only check results, at small sizes")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    comparison = Comparison(options)
    device, commands = comparison.list_rows()
    short = [
        f"app.small.{app}" for app in SHORT_PROGRAMS if re.search(options.rows, f"short.{app}")
    ]
    chosen = [name for name in commands if re.search(options.rows, name) or name in short]
    if not chosen:
        sys.exit(f"no row matches '{options.rows}'")
    if not options.quick:
        # Rows that differ only after the slash have the same kernels, and transfers have none.
        compiling = {name.partition("/")[0] for name in chosen} - {"upload", "download"}
        fills = [
            comparison.pool.submit(comparison.fill_caches, n, commands[n])
            for n in commands
            if n in compiling
        ]
        for fill in fills:
            fill.exception()  # A row that fails here is reported when it fails again below.

    print(f"{device}\n{table.HEADING}", flush=True)
    rows: list[table.Row] = []
    for name in chosen:
        try:
            rows.append(comparison.measure(name, commands[name]))
            print(table.line_of(rows[-1]), flush=True)
        except WorkerError as error:
            print(f"{name:28}FAILED: {error}", flush=True)
            del comparison.pairs[commands[name]]
    print(*table.lines_of_means(rows), sep="\n", flush=True)
    comparison.close()

    short_runs: list[table.ShortRuns] = []
    for row in rows:
        if row.name in short and not options.quick:
            short_runs.append(comparison.measure_short_runs(row))
            print(*table.lines_of_short_runs(short_runs[-1]), sep="\n", flush=True)
    if options.json:
        figures = {"version": 1, "device": device, "rows": rows, "short_runs": short_runs}
        options.json.write_text(json.dumps(figures, default=dataclasses.asdict, indent=1))
    return int(len(rows) < len(chosen) or not all(row.has_same_results for row in rows))


if __name__ == "__main__":
    sys.exit(main())
