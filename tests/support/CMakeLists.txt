# What the programs that test the whole library share, main() included.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
clmulti_compile_options(test_support)
clmulti_embed_kernels(test_support FILES common.cl)
target_compile_definitions(test_support PRIVATE CACHE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/cache")
target_include_directories(test_support PUBLIC ..)
target_link_libraries(test_support PUBLIC
    clmulti::clmulti GTest::gtest Threads::Threads fmt::fmt-header-only)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
