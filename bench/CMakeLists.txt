option(CLMULTI_BENCH_CUDA "Measure CUDA streams and graphs too, if the toolkit is found" ON)
option(CLMULTI_BENCH_STARPU "Measure StarPU too, if it is found" ON)
option(CLMULTI_BENCH_CLBLAST "Measure CLBlast inside native tasks, if it is found" ON)

find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp harness/*.cpp launch/*.cpp
    ${PROJECT_SOURCE_DIR}/tests/simulation/*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/cl/bench/*.cl ${PROJECT_SOURCE_DIR}/cl/workloads/*.cl)
add_executable(clmulti-bench ${sources})
clmulti_compile_options(clmulti-bench)
clmulti_embed_kernels(clmulti-bench NAMESPACE clmulti::bench::kernels FILES ${kernels})
target_include_directories(clmulti-bench PRIVATE .)
target_link_libraries(clmulti-bench PRIVATE
    clmulti_raw benchmark::benchmark Boost::headers CLI11::CLI11 fmt::fmt-header-only Threads::Threads)

# The simulation drives the scheduler itself, which a shared library hides.
target_sources(clmulti-bench PRIVATE
    "$<FILTER:$<TARGET_OBJECTS:clmulti_objects>,INCLUDE,schedule(_cxx|/)[^/]*$>")
target_include_directories(clmulti-bench PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(clmulti-bench PRIVATE
    $<TARGET_PROPERTY:clmulti_objects,INTERFACE_COMPILE_OPTIONS>)

if(CLMULTI_BENCH_CUDA)
    find_package(CUDAToolkit 12 QUIET)
endif()
if(CLMULTI_BENCH_CUDA AND CUDAToolkit_FOUND)
    # Only the kernels need nvcc, so the project's compiler and flags need not suit it.
    add_custom_command(OUTPUT cuda_kernels.o
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O3 -Xcompiler -fPIC
                -gencode arch=compute_75,code=compute_75 -gencode arch=compute_90,code=sm_90
                -I${PROJECT_SOURCE_DIR}/cl -c ${CMAKE_CURRENT_SOURCE_DIR}/optional/cuda_kernels.cu
                -o cuda_kernels.o
        DEPENDS optional/cuda_kernels.cu optional/cuda_kernels.hpp ${kernels}
        VERBATIM)
    target_sources(clmulti-bench PRIVATE optional/cuda_runner.cpp cuda_kernels.o)
    target_link_libraries(clmulti-bench PRIVATE CUDA::cudart_static)
    target_compile_definitions(clmulti-bench PRIVATE CLMULTI_BENCH_CUDA)
endif()

find_package(PkgConfig QUIET)
if(CLMULTI_BENCH_STARPU AND PKG_CONFIG_FOUND)
    pkg_search_module(StarPU QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
endif()
if(CLMULTI_BENCH_STARPU AND StarPU_FOUND)
    target_sources(clmulti-bench PRIVATE optional/starpu_runner.cpp)
    target_link_libraries(clmulti-bench PRIVATE PkgConfig::StarPU)
    target_compile_definitions(clmulti-bench PRIVATE CLMULTI_BENCH_STARPU)
endif()

if(CLMULTI_BENCH_CLBLAST)
    find_package(CLBlast QUIET)
endif()
if(CLMULTI_BENCH_CLBLAST AND CLBlast_FOUND)
    target_sources(clmulti-bench PRIVATE optional/gemm.cpp)
    target_link_libraries(clmulti-bench PRIVATE clblast)
endif()

include(GNUInstallDirs)
set_target_properties(clmulti-bench PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS clmulti-bench)

if(CLMULTI_BUILD_TESTS)
    # One workload for each runner, among those with few kernels to compile.
    add_test(NAME bench_smoke COMMAND clmulti-bench --quick
        "--benchmark_filter=^(axpy_sin.16|tiny.*|round_trips|transfer.*|call.*_small)/(clmulti|raw/|raw_4)")
    set_tests_properties(bench_smoke PROPERTIES TIMEOUT 120)
endif()
