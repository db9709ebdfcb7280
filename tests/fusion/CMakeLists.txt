# Fused kernels and their tables, driven directly, so that no scheduler decides what is tested.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fusion_tests ${sources})
clmulti_compile_options(fusion_tests)
target_compile_definitions(fusion_tests PRIVATE APPS_FOLDER="${PROJECT_SOURCE_DIR}/cl/bench/apps")
target_include_directories(fusion_tests PRIVATE ..)
target_link_libraries(fusion_tests PRIVATE clmulti_objects GTest::gtest_main)
add_test(NAME fusion COMMAND fusion_tests)
set_tests_properties(fusion PROPERTIES TIMEOUT 600)
