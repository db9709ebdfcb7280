# The OpenCL layer: the library's core behind OpenCL's own functions, for OPENCL_LAYERS.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# It takes the library's objects without their link to the OpenCL loader; see driver.hpp.
add_library(clmulti_layer MODULE ${sources} $<TARGET_OBJECTS:clmulti_objects>)
clmulti_compile_options(clmulti_layer)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(clmulti_layer PROPERTIES
    OUTPUT_NAME clmulti-layer
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0
    LINK_DEPENDS ${exports})
target_compile_definitions(clmulti_layer PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_compile_options(clmulti_layer PRIVATE
    $<TARGET_PROPERTY:clmulti_objects,INTERFACE_COMPILE_OPTIONS>)
target_include_directories(clmulti_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(clmulti_layer PRIVATE clmulti_report Threads::Threads ${CMAKE_DL_LIBS})
# Its threads and exit handlers outlive a loader that unloads it.
target_link_options(clmulti_layer PRIVATE
    "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:--no-undefined)
