"""Merges and overlaps the small OpenCL kernel launches of this process.

    import clmulti
    clmulti.enable()  # before the first OpenCL call
    ...
    print(clmulti.report()["summary"])

The work is done by clmulti's OpenCL layer, a shared library. This module only has it loaded.
"""

from __future__ import annotations

import ctypes
import functools
import importlib.metadata
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Literal, TypedDict

__all__ = ["Cost", "Report", "enable", "report"]


class Cost(TypedDict):
    """Calls or launches that lost time for one cause."""

    kind: Literal[
        "blocking_call", "chain", "unbounded_index", "ordered", "no_source", "passed", "unmerged"
    ]
    what: str
    why: str
    kernels: list[str]
    count: int
    count_is_estimate: bool
    seconds: float


class Report(TypedDict):
    """What `clmulti-run --report` writes; docs/running.md describes each field."""

    format: str
    version: int
    summary: str
    launches: int
    driver_launches: int
    batched_launches: int
    fused_launches: int
    passed_launches: int
    processes: int
    unreported_processes: int
    costs: list[Cost]


class _Plan(TypedDict):
    """What `clmulti-run --dry-run` prints. An empty path or value means none."""

    layer: str
    unfit_loader: str
    substitute_loader: str
    variables: dict[str, str]


def enable() -> None:
    """Has OpenCL load clmulti's layer, in this process and those that it starts.

    Call it before the first OpenCL call; calling it again does nothing. Raises RuntimeError if
    it is too late, or if no OpenCL loader of this machine can load layers.
    """
    if report()["processes"] > 0:
        return
    plan = _plan()
    if plan["unfit_loader"] and not plan["substitute_loader"] and _pyopencl_library():
        raise RuntimeError(
            f"the OpenCL loader {plan['unfit_loader']} cannot load layers, and no other was found; "
            "install ocl-icd 2.3 or later"
        )
    for name, value in plan["variables"].items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)
    if plan["substitute_loader"]:
        # This process has read LD_LIBRARY_PATH already, but a loaded library comes before any other
        # of its name.
        ctypes.CDLL(plan["substitute_loader"])
    # A loader reads its variables at its first call. If that is past, one more call shows it.
    if pyopencl := sys.modules.get("pyopencl"):
        pyopencl.get_platforms()
        if report()["processes"] == 0:
            raise RuntimeError(
                "clmulti.enable() came after OpenCL had started; "
                "restart Python, and call it before importing pyopencl"
            )


def report() -> Report:
    """What clmulti has done in this process so far, and what held it back. Waits for no kernel."""
    result: Report = json.loads(_layer().clmulti_layer_report())
    return result


@functools.cache
def _layer() -> ctypes.CDLL:
    # Under clmulti-run, the layer in use may be that of another installation.
    named = os.environ.get("OPENCL_LAYERS", "").split(":")[0]
    layer = ctypes.CDLL(named if named.endswith("/libclmulti-layer.so") else _plan()["layer"])
    layer.clmulti_layer_report.restype = ctypes.c_char_p
    return layer


@functools.cache
def _plan() -> _Plan:
    """Asks clmulti-run what it would do for the library that will call OpenCL."""
    command = [_clmulti_run(), "--dry-run", "--", _pyopencl_library() or sys.executable]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode != 0:
        raise RuntimeError(answer.stderr.strip())
    plan: _Plan = json.loads(answer.stdout)
    return plan


def _pyopencl_library() -> str | None:
    """Finds it without importing PyOpenCL, which would load its loader."""
    package = importlib.util.find_spec("pyopencl")
    if package is None or package.origin is None:
        return None
    return next(map(str, Path(package.origin).parent.glob("_cl*.so")), None)


def _clmulti_run() -> str:
    # `pip install --target` puts programs beside the package, and records another place for them.
    places = [Path(__file__).parent.parent / "bin" / "clmulti-run"]
    files = importlib.metadata.files("clmulti") or []
    places += [Path(file.locate()) for file in files if file.name == "clmulti-run"]
    for place in places:
        if place.is_file():
            return str(place)
    raise RuntimeError("clmulti-run is missing from this installation of clmulti")
