# The parts of the layer that need no driver.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(deferring_tests ${sources} ${PROJECT_SOURCE_DIR}/src/layer/policy.cpp)
clmulti_compile_options(deferring_tests)
set_target_properties(deferring_tests PROPERTIES UNITY_BUILD ON)
target_include_directories(deferring_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(deferring_tests PRIVATE Boost::headers GTest::gtest_main)
add_test(NAME deferring COMMAND deferring_tests)
set_tests_properties(deferring PROPERTIES TIMEOUT 120)
