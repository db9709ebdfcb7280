// A loader that has no layers, and finds no platform either, so that using it cannot go unnoticed.

// NOLINTNEXTLINE(readability-identifier-naming): OpenCL's name
extern "C" int clGetPlatformIDs(unsigned /*count*/, void* /*platforms*/, unsigned* /*found*/) {
    return -1001;
}
