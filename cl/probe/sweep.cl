// Reads and writes every word of `data` once, so its time shows how fast that memory is.
//
// Pass 0 fills it. Each later pass must find what the one before left, or it sets `is_wrong`.
kernel void sweep(global uint4* data, uint pass, global uint* is_wrong) {
    const uint i = (uint)get_global_id(0);
    if (pass > 0 && any(data[i] != (uint4)(i + pass - 1))) {
        *is_wrong = 1;
    }
    data[i] = (uint4)(i + pass);
}
