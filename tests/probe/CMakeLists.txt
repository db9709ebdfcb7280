if(NOT TARGET clmulti-probe)
    return()
endif()

# Loaded into the probe and the shell that starts it, where a sanitizer's runtime may be absent.
foreach(mock fake_driver sabotage)
    add_library(probe_${mock} MODULE mocks/${mock}.cpp)
    clmulti_compile_options(probe_${mock})
    target_include_directories(probe_${mock} PRIVATE ${OpenCL_INCLUDE_DIRS})
    target_compile_definitions(probe_${mock} PRIVATE CL_TARGET_OPENCL_VERSION=200)
    target_compile_options(probe_${mock} PRIVATE -fno-sanitize=all)
    target_link_options(probe_${mock} PRIVATE -fno-sanitize=all)
    target_link_libraries(probe_${mock} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(probe_tests ${sources})
clmulti_compile_options(probe_tests)
target_compile_options(probe_tests PRIVATE -O0)
target_link_libraries(probe_tests PRIVATE
    clmulti_probe_parts nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
add_dependencies(probe_tests clmulti-probe probe_fake_driver probe_sabotage)
target_compile_definitions(probe_tests PRIVATE
    PROBE_PROGRAM="$<TARGET_FILE:clmulti-probe>"
    PROBE_FAKE_DRIVER="$<TARGET_FILE:probe_fake_driver>"
    PROBE_SABOTAGE="$<TARGET_FILE:probe_sabotage>"
    PROBE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
add_test(NAME probe COMMAND probe_tests)
