# Small programs that check their own answers. Each is also a test.

# clmulti_example(<name> [KERNELS <file>] [LIBRARIES <target>...])
function(clmulti_example name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" KERNELS LIBRARIES)
    add_executable(example_${name} ${name}.cpp)
    clmulti_compile_options(example_${name})
    clmulti_embed_kernels(example_${name} FILES ${arg_KERNELS})
    target_link_libraries(example_${name} PRIVATE clmulti::clmulti ${arg_LIBRARIES})
endfunction()

# clmulti_test_example(<name> [<variable>=<value>...])
function(clmulti_test_example name)
    add_test(NAME example_${name} COMMAND example_${name})
    set_tests_properties(example_${name} PROPERTIES LABELS examples TIMEOUT 300
        ENVIRONMENT "CLMULTI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;${ARGN}")
endfunction()

foreach(name monte_carlo heat)
    clmulti_example(${name} KERNELS ${name}.cl)
    clmulti_test_example(${name} "POCL_DEVICES=pthread pthread" CLMULTI_DEVICES=all)
endforeach()

foreach(name image_tiles conjugate_gradient ode_sweep)
    clmulti_example(${name} KERNELS ${name}.cl LIBRARIES clmulti_raw)
    clmulti_test_example(${name})
endforeach()

find_package(CLBlast QUIET)
if(CLBlast_FOUND)
    clmulti_example(gemm LIBRARIES clblast)
    clmulti_test_example(gemm)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/MpiTests.cmake)
if(MPI_CXX_FOUND)
    clmulti_example(heat_mpi KERNELS heat.cl LIBRARIES MPI::MPI_CXX)
    clmulti_add_mpi_test(example_heat_mpi RANKS 2 LABELS examples)
endif()
