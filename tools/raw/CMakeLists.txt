# Plain OpenCL, for the programs that measure the driver beside the library.
add_library(clmulti_raw STATIC queues.cpp session.cpp)
clmulti_compile_options(clmulti_raw)
target_include_directories(clmulti_raw PUBLIC ..)
target_link_libraries(clmulti_raw PUBLIC clmulti::clmulti PRIVATE fmt::fmt-header-only)
