// Breadth-first search, level by level. The host clears a flag before each level, and stops when
// the level has not raised it.
#define UNSEEN -1

__kernel void begin_search(__global int* distance, __global int* reached, int nodes, int start) {
    int node = get_global_id(0);
    if (node < nodes) {
        distance[node] = node == start ? 0 : UNSEEN;
        reached[node] = 0;
    }
}

__kernel void visit_neighbours(__global int* first_edge, __global int* targets,
                               __global int* distance, __global int* reached, int nodes,
                               int level) {
    int node = get_global_id(0);
    if (node < nodes && distance[node] == level) {
        for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++) {
            int target = targets[edge];
            if (distance[target] == UNSEEN) {
                reached[target] = 1;
            }
        }
    }
}

__kernel void close_level(__global int* distance, __global int* reached, __global int* more,
                          int nodes, int level) {
    int node = get_global_id(0);
    if (node < nodes && reached[node]) {
        reached[node] = 0;
        distance[node] = level + 1;
        *more = 1;
    }
}
