// Links of chains: light, unlike integer kernels, each of which gets a new `salt` at every launch.

// These three touch only each work-item's own element.
kernel void own_multiply(int n, int salt, global uint* from, global uint* to) {
    int i = get_global_id(0);
    if (i < n) {
        to[i] = from[i] * 2654435761u + salt;
    }
}

kernel void own_shift(int n, int salt, global uint* from, global uint* to) {
    int i = get_global_id(0);
    if (i < n) {
        to[i] = (from[i] ^ (from[i] >> 15)) - salt;
    }
}

kernel void own_rotate(int n, int salt, global uint* from, global uint* to) {
    int i = get_global_id(0);
    if (i < n) {
        to[i] = ((from[i] << 7) | (from[i] >> 25)) ^ salt;
    }
}

// These three also read elements that other work-items wrote in the launch before.
kernel void near_left(int n, int salt, global uint* from, global uint* to) {
    int i = get_global_id(0);
    if (i < n) {
        to[i] = from[i] * 2654435761u + from[max(i - 1, 0)] * 2u + salt;
    }
}

kernel void near_right(int n, int salt, global uint* from, global uint* to) {
    int i = get_global_id(0);
    if (i < n) {
        to[i] = (from[i] ^ (from[min(i + 1, n - 1)] >> 15)) - salt;
    }
}

kernel void near_both(int n, int salt, global uint* from, global uint* to) {
    int i = get_global_id(0);
    if (i < n) {
        uint left = i > 0 ? from[i - 1] : 0u;
        uint right = i < n - 1 ? from[i + 1] : 0u;
        to[i] = (from[i] + 2u * (left ^ right)) ^ salt;
    }
}
