# The scheduler and the other pure logic, on a simulated machine. No device is used.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../simulation/*.cpp)
add_executable(schedule_tests ${sources})
clmulti_compile_options(schedule_tests)
set_target_properties(schedule_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(schedule_tests PRIVATE ..)
target_link_libraries(schedule_tests PRIVATE clmulti_objects GTest::gtest_main)
add_test(NAME schedule COMMAND schedule_tests)
set_tests_properties(schedule PROPERTIES TIMEOUT 300)
