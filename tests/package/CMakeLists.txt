# The user's program of the package checks, built here too so that the linter sees it.
add_executable(package_consumer consumer/main.cpp)
clmulti_compile_options(package_consumer)
clmulti_embed_kernels(package_consumer FILES consumer/twice.cl)
target_link_libraries(package_consumer PRIVATE clmulti::clmulti)
add_test(NAME package_consumer COMMAND package_consumer)
set_tests_properties(package_consumer PROPERTIES
    ENVIRONMENT CLMULTI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
