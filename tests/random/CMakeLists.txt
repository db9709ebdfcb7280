file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(random_tests ${sources})
clmulti_compile_options(random_tests)
target_link_libraries(random_tests PRIVATE strict_driver)

add_test(NAME random COMMAND random_tests --gtest_filter=In/*-*two_vendors*)
set_tests_properties(random PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread")

add_two_vendor_test(random_two_vendors random_tests --gtest_filter=*two_vendors*)
