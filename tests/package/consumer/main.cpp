// A user's program: it succeeds if a launch is right and an error crosses the library's boundary.
#include <clmulti/clmulti.hpp>

#include "twice.cl.hpp"

#include <iostream>

int main() {
    const clmulti::Runtime rt;
    const clmulti::Kernel twice = rt.build(kernels::twice).kernel("twice");
    const clmulti::Buffer<int> x = rt.buffer(std::vector{1, 2, 3});
    rt.launch(twice, x.size(), x);
    if (x.read() != std::vector{2, 4, 6}) {
        std::cerr << "wrong result\n";
        return 1;
    }
    try {
        rt.launch(twice, x.size());
    } catch (const clmulti::Error&) {
        return 0;
    }
    std::cerr << "a launch without its argument was accepted\n";
    return 1;
}
