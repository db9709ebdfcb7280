option(CLMULTI_BENCH_CUDA "Measure CUDA streams and graphs too, if the toolkit is found" ON)
option(CLMULTI_BENCH_STARPU "Measure StarPU too, if it is found" ON)
option(CLMULTI_BENCH_CLBLAST "Measure CLBlast inside native tasks, if it is found" ON)

find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)

file(GLOB app_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl/bench/apps/*.cl)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/cl/bench/*.cl ${PROJECT_SOURCE_DIR}/cl/workloads/*.cl)

# The whole programs and their runner for plain OpenCL, which unmodified/ uses too.
file(GLOB program_sources CONFIGURE_DEPENDS apps/*.cpp harness/data.cpp harness/trial.cpp
    launch/description.cpp launch/independent.cpp launch/plan.cpp launch/raw_runner.cpp)
add_library(bench_programs OBJECT ${program_sources})
clmulti_compile_options(bench_programs)
clmulti_embed_kernels(bench_programs NAMESPACE clmulti::bench::kernels FILES ${kernels})
target_include_directories(bench_programs PUBLIC .)
target_link_libraries(bench_programs PUBLIC clmulti_raw fmt::fmt-header-only)

file(GLOB sources CONFIGURE_DEPENDS *.cpp harness/*.cpp launch/*.cpp report/*.cpp
    ${PROJECT_SOURCE_DIR}/tests/simulation/*.cpp)
list(REMOVE_ITEM sources ${program_sources})
add_executable(clmulti-bench ${sources})
clmulti_compile_options(clmulti-bench)
clmulti_embed_kernels(clmulti-bench NAMESPACE clmulti::bench::kernels FILES ${kernels})
target_link_libraries(clmulti-bench PRIVATE
    bench_programs benchmark::benchmark Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json
    Threads::Threads)

# The simulation drives the scheduler itself, which a shared library hides.
target_sources(clmulti-bench PRIVATE
    "$<FILTER:$<TARGET_OBJECTS:clmulti_objects>,INCLUDE,(schedule|analyse|parse|preprocess)(_cxx|/)[^/]*$>")
target_include_directories(clmulti-bench PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(clmulti-bench PRIVATE
    $<TARGET_PROPERTY:clmulti_objects,INTERFACE_COMPILE_OPTIONS>)

# In a unity build, a change to the scheduler then compiles only the simulation again.
file(GLOB simulation CONFIGURE_DEPENDS simulated*.cpp ${PROJECT_SOURCE_DIR}/tests/simulation/*.cpp)
set_target_properties(clmulti-bench PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP workloads)
set_source_files_properties(${simulation} PROPERTIES UNITY_GROUP simulation)

if(CLMULTI_BENCH_CUDA)
    find_package(CUDAToolkit 12 QUIET)
endif()
if(CLMULTI_BENCH_CUDA AND CUDAToolkit_FOUND)
    # CUDA gets these files as one source, so their kernels need names of their own.
    set(cuda_files bench/chains.cl bench/mixed.cl bench/tiny.cl workloads/axpy_sin.cl)
    list(TRANSFORM cuda_files PREPEND ${PROJECT_SOURCE_DIR}/cl/)
    foreach(file IN LISTS cuda_files app_kernels)
        file(READ ${file} text)
        string(REGEX MATCHALL "kernel void [a-z_0-9]+" heads "${text}")
        list(TRANSFORM heads REPLACE "kernel void (.*)" "ENTRY(, \\1, \"\"), ")
        string(APPEND cuda_entries ${heads})
        string(REGEX MATCHALL "#define [A-Z_0-9]+" macros "${text}")
        list(TRANSFORM macros REPLACE "#define (.*)" "#undef \\1\n")
        string(APPEND cuda_includes "#include \"${file}\"\n" ${macros})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    endforeach()
    file(CONFIGURE OUTPUT cuda_kernels.inc
        CONTENT "${cuda_includes}#define PLAIN_ENTRIES ${cuda_entries}\n")

    # Only the kernels need nvcc, so the project's compiler and flags need not suit it.
    # Division and roots are as quick and as rough as in NVIDIA's OpenCL.
    add_custom_command(OUTPUT cuda_kernels.o
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O3 -Xcompiler -fPIC
                -prec-div=false -prec-sqrt=false -I${CMAKE_CURRENT_BINARY_DIR}
                -gencode arch=compute_75,code=compute_75 -gencode arch=compute_90,code=sm_90
                -I${PROJECT_SOURCE_DIR}/cl -c ${CMAKE_CURRENT_SOURCE_DIR}/optional/cuda_kernels.cu
                -o cuda_kernels.o
        DEPENDS optional/cuda_kernels.cu optional/cuda_kernels.hpp ${kernels}
                ${CMAKE_CURRENT_BINARY_DIR}/cuda_kernels.inc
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

if(TARGET clmulti_layer)
    add_subdirectory(unmodified)
endif()

include(GNUInstallDirs)
set_target_properties(clmulti-bench PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS clmulti-bench)

if(CLMULTI_BUILD_TESTS)
    # One workload for each runner, among those with few kernels to compile.
    add_test(NAME bench_smoke COMMAND clmulti-bench --quick
        "--benchmark_filter=^(axpy_sin.16|tiny.*|round_trips|transfer.*|call.*_small)/(clmulti|raw/|raw_4|raw_staged_8)")
    # Host loops, hints and events between queues; then the file goes through the report.
    add_test(NAME bench_programs COMMAND clmulti-bench --quick --benchmark_out=programs.json
        "--benchmark_filter=^(app.small.(planes|search)|chain.five_and_read|wait.*)/(raw|clmulti(_recorded)?(_hinted)?/)")
    add_test(NAME bench_report COMMAND clmulti-bench --report programs.json --chart programs.svg)
    set_tests_properties(bench_programs PROPERTIES FIXTURES_SETUP bench_json)
    set_tests_properties(bench_report PROPERTIES FIXTURES_REQUIRED bench_json
        PASS_REGULAR_EXPRESSION "app.small.planes/clmulti .* raw_1_queue .*x speed"
        FAIL_REGULAR_EXPRESSION "clmulti-bench:")
    set_tests_properties(bench_smoke bench_programs PROPERTIES TIMEOUT 120)
endif()
