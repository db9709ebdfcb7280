// Kernels that move 16 x 16 pixels of four bytes between an image and a buffer.

kernel void paint(write_only image2d_t image, global uint* words) {
    const int i = get_global_id(0);
    write_imageui(image, (int2)(i % 16, i / 16), convert_uint4(as_uchar4(words[i])));
}

kernel void sample(read_only image2d_t image, global uint* words, sampler_t sampler) {
    const int i = get_global_id(0);
    words[i] += as_uint(convert_uchar4(read_imageui(image, sampler, (int2)(i / 16, i % 16))));
}

kernel void sample_line(read_only image1d_buffer_t image, global uint* words) {
    const int i = get_global_id(0);
    words[i] += as_uint(convert_uchar4(read_imageui(image, 255 - i)));
}
