set(CLMULTI_GTEST_SOURCE "" CACHE PATH "GoogleTest's source, to use in place of an installed one")
if(CLMULTI_GTEST_SOURCE)
    set(INSTALL_GTEST OFF)
    add_subdirectory(${CLMULTI_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL)
else()
    find_package(GTest REQUIRED)
endif()
find_library(CLMULTI_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)

# A test that sees PoCL and Oclgrind together, where both are installed.
function(add_two_vendor_test name)
    if(CLMULTI_OCLGRIND_ICD AND EXISTS /etc/OpenCL/vendors/pocl.icd)
        set(vendors ${CMAKE_CURRENT_BINARY_DIR}/pocl_and_oclgrind)
        file(COPY /etc/OpenCL/vendors/pocl.icd DESTINATION ${vendors})
        file(WRITE ${vendors}/oclgrind.icd "${CLMULTI_OCLGRIND_ICD}\n")
        add_test(NAME ${name} COMMAND ${ARGN})
        set_tests_properties(${name} PROPERTIES
            LABELS oclgrind
            ENVIRONMENT "OCL_ICD_VENDORS=${vendors};CLMULTI_DEVICES=cpu")
    endif()
endfunction()

# Tests spend their time in the driver, and take half as long to compile like this.
add_compile_options($<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

# One test program for each folder.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
    # These start no thread, so ThreadSanitizer has nothing to find in them.
    list(FILTER lists EXCLUDE REGEX "/(footprint|schedule)/CMakeLists.txt$")
endif()
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    # Many of the other tests stand in for the driver or start shells, in Linux's ways.
    list(FILTER lists INCLUDE REGEX "/(conformance|support)/CMakeLists.txt$")
endif()
# ctest starts tests in this order, and should not be left waiting for a long one at the end.
set(longest ${lists})
set(pattern "/(conformance|layer|random|strict)/CMakeLists.txt$")
list(FILTER longest INCLUDE REGEX ${pattern})
list(FILTER lists EXCLUDE REGEX ${pattern})
list(PREPEND lists ${longest})
foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

# The library finds the functions of OpenCL 2.0 by name, and must find the strict driver's.
if(TARGET strict_driver)
    target_link_options(strict_driver INTERFACE -rdynamic)
endif()
