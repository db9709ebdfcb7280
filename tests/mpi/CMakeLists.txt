include(${PROJECT_SOURCE_DIR}/cmake/MpiTests.cmake)
# ThreadSanitizer cannot see the atomics that order Open MPI's own memory.
if(MPI_CXX_FOUND AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
    add_executable(mpi_tests mpi_test.cpp)
    clmulti_compile_options(mpi_tests)
    target_link_libraries(mpi_tests PRIVATE clmulti::clmulti GTest::gtest MPI::MPI_CXX)
    clmulti_add_mpi_test(mpi_tests RANKS 3)
endif()
