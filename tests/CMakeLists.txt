find_package(GTest REQUIRED)
find_library(CLMULTI_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)

# Tests spend their time in the driver, and take half as long to compile like this.
add_compile_options($<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

# One test program for each folder.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
    # These start no thread, so ThreadSanitizer has nothing to find in them.
    list(FILTER lists EXCLUDE REGEX "/(footprint|schedule)/CMakeLists.txt$")
endif()
foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

# The library finds the functions of OpenCL 2.0 by name, and must find the strict driver's.
if(TARGET strict_driver)
    target_link_options(strict_driver INTERFACE -rdynamic)
endif()
