# The tests stand in for the loader, and start processes, in Linux's ways.
if(NOT TARGET clmulti_layer OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp sequence/*.cpp)
add_executable(layer_tests ${sources})
clmulti_compile_options(layer_tests)
clmulti_embed_kernels(layer_tests FILES sequence/buffer_kernels.cl sequence/image_kernels.cl)
target_link_libraries(layer_tests PRIVATE strict_driver nlohmann_json::nlohmann_json)

# The tests look for this and for the layer beside their own program.
add_executable(layer_child child/scenarios.cpp)
clmulti_compile_options(layer_child)
target_link_libraries(layer_child PRIVATE test_support nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(layer_tests layer_child clmulti_layer)

add_test(NAME layer COMMAND layer_tests --gtest_filter=UnderALoader.*:*/real)
add_test(NAME layer_deferring_all COMMAND layer_tests --gtest_filter=*/real:*/nvidia:*DeferringAll*)
# PoCL would otherwise compile each kernel again for each local size.
set_tests_properties(layer layer_deferring_all PROPERTIES
    ENVIRONMENT "POCL_DEVICES=pthread pthread;POCL_WORK_GROUP_SPECIALIZATION=0;CLMULTI_REPEATABLE=1")
set_property(TEST layer_deferring_all APPEND PROPERTY ENVIRONMENT CLMULTI_DEFER_ALL=1)
