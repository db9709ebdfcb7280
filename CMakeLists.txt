cmake_minimum_required(VERSION 3.22)
project(clmulti VERSION 0.1.0 LANGUAGES CXX
    DESCRIPTION "Runs ordinary OpenCL kernels concurrently: over queues, over devices and in batches")

option(CLMULTI_BUILD_TOOLS "Build clmulti-probe" ${PROJECT_IS_TOP_LEVEL})
option(CLMULTI_BUILD_BENCHMARKS "Build clmulti-bench" ${PROJECT_IS_TOP_LEVEL})
option(CLMULTI_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(CLMULTI_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CLMULTI_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(cmake/CompileOptions.cmake)
include(cmake/EmbedKernels.cmake)

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_subdirectory(src)
if(CLMULTI_BUILD_TOOLS OR CLMULTI_BUILD_BENCHMARKS)
    add_subdirectory(tools/raw)
endif()
if(CLMULTI_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
