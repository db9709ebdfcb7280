find_package(GTest REQUIRED)
find_library(CLMULTI_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)

# Tests spend their time in the driver, and take half as long to compile like this.
add_compile_options($<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

# One test program for each folder.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
