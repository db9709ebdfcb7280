"""pyopencl_programs.py DEVICE_NAME: PyOpenCL programs that know nothing of clmulti.

It answers the requests that worker.py describes.
"""

from __future__ import annotations

import ctypes
import hashlib
import json
import os
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl import array

# Runs one round, and returns its results on the device. Rounds leave their inputs unchanged.
Round = Callable[[], list[array.Array]]


def random_arrays(queue: cl.CommandQueue, count: int, size: int) -> list[array.Array]:
    rows = np.random.default_rng(1).random((count, size), dtype=np.float32)
    return [array.to_device(queue, row) for row in rows]


def axpy_sin(queue: cl.CommandQueue, declares_types: bool = True) -> Round:
    """Sixteen independent launches, each too small for the device and long."""
    source = (Path(__file__).resolve().parents[2] / "cl/workloads/axpy_sin.cl").read_text()
    kernel = cl.Program(queue.context, source).build().axpy_sin
    if declares_types:  # As PyOpenCL's manual advises. Its own cost for each call is then far less.
        kernel.set_scalar_arg_dtypes([np.int64, np.int32, None, None])
    size = np.int64(1000)
    iterations = np.int32(5000 if queue.device.type & cl.device_type.GPU else 10)
    inputs = random_arrays(queue, 16, 1000)
    outputs = [array.empty_like(x) for x in inputs]

    def run() -> list[array.Array]:
        for x, y in zip(inputs, outputs):
            kernel(queue, x.shape, None, size, iterations, x.data, y.data)
        queue.finish()
        return outputs

    return run


def arrays(queue: cl.CommandQueue) -> Round:
    """An expression of five operators, each a launch and a new buffer, on 64 sets of arrays."""
    inputs = random_arrays(queue, 3 * 64, 1000)

    def run() -> list[array.Array]:
        sets = zip(inputs[0::3], inputs[1::3], inputs[2::3])
        outputs = [(a * b + c) * (a - c) + b for a, b, c in sets]
        queue.finish()
        return outputs

    return run


def report_of_layer() -> object:
    if "OPENCL_LAYERS" not in os.environ:
        return None
    report = ctypes.CDLL(os.environ["OPENCL_LAYERS"], os.RTLD_NOLOAD).clmulti_layer_report
    report.restype = ctypes.c_char_p
    return json.loads(report())


def main() -> None:
    rows: dict[str, Callable[[cl.CommandQueue], Round]] = {
        "pyopencl.axpy_sin": axpy_sin,
        "pyopencl.axpy_sin_untyped": lambda queue: axpy_sin(queue, declares_types=False),
        "pyopencl.arrays": arrays,
    }
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    queue = cl.CommandQueue(cl.Context([next(d for d in devices if d.name == sys.argv[1])]))
    run: Round = list
    for verb, *arguments in map(json.loads, sys.stdin):
        answer: object = None
        if verb == "list":
            answer = {"rows": list(rows)}
        elif verb == "open":
            run = rows[arguments[0]](queue)
        elif verb == "run":
            answer = timeit.repeat(run, number=1, repeat=arguments[0])
        elif verb == "digest":
            for earlier_result in run():
                earlier_result.fill(0)
            answer = hashlib.sha256(b"".join(each.get().tobytes() for each in run())).hexdigest()
        else:
            answer = report_of_layer()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
