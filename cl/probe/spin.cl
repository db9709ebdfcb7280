// A kernel for one work-item that computes for a chosen time, and notes who else is running.
//
// Launches that are given the same `room` see each other there. None ever waits for another, so a
// device that runs them in turn finishes all the same.
kernel void spin(int turns, global const uint* seed, volatile global uint* room) {
    enum { Inside, MostInside, Finished, Result };

    const uint inside = atomic_inc(&room[Inside]) + 1;
    atomic_max(&room[MostInside], inside);
    // The loop needs `inside` and the store needs the loop, so it cannot move out of the room.
    uint value = seed[0] + inside;
    for (int turn = 0; turn < turns; ++turn) {
        value = (value ^ (value >> 15)) * 2654435761u + 1u;
    }
    atomic_xchg(&room[Result], value);
    atomic_dec(&room[Inside]);
    atomic_inc(&room[Finished]);
}
