"""A process that runs rows of the table on request.

Each request and each answer is a line of JSON:

    ["list"]        {"rows": [...]}, and from the C++ worker also "device"
    ["open", ROW]   builds the row's programs and loads its data
    ["run", N]      the seconds of each of N rounds
    ["digest"]      a hash of what one round computes from the first inputs
    ["report"]      the layer's report so far, or null without the layer
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import Any


class WorkerError(Exception):
    """The process ended, having said why on standard error."""


class Worker:
    def __init__(self, command: Sequence[str], variables: Mapping[str, str] | None = None) -> None:
        self._process = subprocess.Popen(
            command,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, *request: object) -> Any:  # noqa: ANN401 (JSON)
        assert self._process.stdin and self._process.stdout
        try:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError) as error:
            self._process.kill()
            raise WorkerError(f"status {self._process.wait()} at {request}") from error

    def close(self) -> None:
        self._process.communicate()
        if self._process.returncode != 0:
            raise WorkerError(f"status {self._process.returncode} at its end")

    def time(self, rounds: int) -> float:
        """The median seconds of that many rounds."""
        return float(statistics.median(self.ask("run", rounds)))

    def launches_of_a_round(self) -> tuple[int, int]:
        """Under the layer: the program's launches, and the driver's."""
        before = self.ask("report")
        self.time(1)
        after = self.ask("report")
        if after is None:
            raise WorkerError("the layer was not loaded")
        return (
            after["launches"] - before["launches"],
            after["driver_launches"] - before["driver_launches"],
        )

    def settle(self, quiet_seconds: float) -> None:
        """Under the layer: repeats rounds until it has found no better merging for that long."""
        fewest = float("inf")
        last_change = time.monotonic()
        while time.monotonic() - last_change < quiet_seconds:
            driver_launches = self.launches_of_a_round()[1]
            # Calls are merged a little differently in each round, which is no progress.
            if driver_launches < 0.8 * fewest and driver_launches < fewest - 2:
                fewest, last_change = driver_launches, time.monotonic()
            time.sleep(quiet_seconds / 100)  # The compiler needs a core too.
