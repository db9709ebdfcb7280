file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=")
    # Each pose has its kernels compiled anew, which CI has time for only once.
    list(FILTER sources EXCLUDE REGEX "/(limits|vendors)_test.cpp$")
endif()
add_executable(strict_tests ${sources})
clmulti_compile_options(strict_tests)
target_include_directories(strict_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(strict_tests PRIVATE strict_driver)

add_test(NAME strict COMMAND strict_tests)
# It starts thousands of runtimes, and a GPU takes a third of a second to make a context.
set_tests_properties(strict PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread;CLMULTI_DEVICES=cpu")
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize=")
    add_two_vendor_test(strict_two_vendors strict_tests --gtest_filter=*TwoVendors*)
endif()
