# The conformance tests under a pose of the strict driver. tools/test-drivers runs them under each.
add_executable(posed_tests pose.cpp)
clmulti_compile_options(posed_tests)
target_link_libraries(posed_tests PRIVATE conformance_objects strict_driver)
