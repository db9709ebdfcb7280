// One kernel of a program whose build is timed. The benchmark defines STAMP, and repeats this text
// with each kernel's name in place of NAME.
kernel void NAME(global uint* y) {
    const uint i = get_global_id(0);
    y[i] = i == 0 ? STAMP : as_uint(sin((float)y[i]));
}
