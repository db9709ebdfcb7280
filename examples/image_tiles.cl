// Three stages of an image pipeline. Each takes whole images and works on the tile that the
// launch's offset and size select.

kernel void expose(int side, int gain, global const uchar* photo, global uchar* exposed) {
    const int i = get_global_id(1) * side + get_global_id(0);
    exposed[i] = min(photo[i] * gain / 64, 255);
}

kernel void blur(int side, global const uchar* exposed, global uchar* blurred) {
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    int sum = 0;
    for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -1; dx <= 1; ++dx) {
            sum += exposed[clamp(y + dy, 0, side - 1) * side + clamp(x + dx, 0, side - 1)];
        }
    }
    blurred[y * side + x] = sum / 9;
}

kernel void sharpen(int side, global const uchar* exposed, global const uchar* blurred,
                    global uchar* result) {
    const int i = get_global_id(1) * side + get_global_id(0);
    result[i] = clamp(2 * exposed[i] - blurred[i], 0, 255);
}
