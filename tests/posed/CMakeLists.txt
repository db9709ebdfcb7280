# The conformance tests under a pose of the strict driver. tools/test-drivers runs them under each.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=")
    return()
endif()
add_executable(posed_tests pose.cpp)
clmulti_compile_options(posed_tests)
target_link_libraries(posed_tests PRIVATE conformance_objects strict_driver)

# A sample, for the sake of time. strict_tests has more for each pose.
set(sample "Batching.*:Interop.*:Placement.Data*:ProgramOrder.*:Transfers.*")
add_test(NAME posed_conformance COMMAND posed_tests --gtest_filter=${sample})
add_test(NAME posed_random COMMAND random_tests
    --gtest_filter=Posed/*_amd_two:Posed/*_intel_failing_commands:Posed/*_apple)
set_tests_properties(posed_conformance posed_random PROPERTIES ENVIRONMENT
    "POCL_DEVICES=pthread pthread;CLMULTI_DEVICES=0;CLMULTI_TEST_POSE=intel;CLMULTI_TEST_PROGRAMS=8")
