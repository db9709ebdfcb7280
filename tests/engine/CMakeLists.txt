# The parts of the engine and the executor that need no device.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(engine_tests ${sources})
clmulti_compile_options(engine_tests)
target_link_libraries(engine_tests PRIVATE clmulti_objects GTest::gtest_main)
add_test(NAME engine COMMAND engine_tests)
set_tests_properties(engine PROPERTIES TIMEOUT 120)
