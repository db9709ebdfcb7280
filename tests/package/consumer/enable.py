"""A user's PyOpenCL script. With the argument "late", it calls enable() after OpenCL has started."""

import sys

import clmulti

if sys.argv[1:] != ["late"]:
    assert clmulti.report()["launches"] == 0
    clmulti.enable()

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
clmulti.enable()

queue = cl.CommandQueue(context)
source = "kernel void count_up(global int* x) { x[get_global_id(0)] += 1; }"
count_up = cl.Program(context, source).build().count_up
values = np.zeros(64, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
for _ in range(20):
    count_up(queue, values.shape, None, buffer)
cl.enqueue_copy(queue, values, buffer)

assert (values == 20).all()
assert clmulti.report()["launches"] == 20, clmulti.report()
