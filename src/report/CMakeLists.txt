# The report of a run, which the layer writes and clmulti-run reads. It makes no OpenCL call.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clmulti_report STATIC ${sources})
clmulti_compile_options(clmulti_report)
set_target_properties(clmulti_report PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    UNITY_BUILD ON)
target_include_directories(clmulti_report PUBLIC ${PROJECT_SOURCE_DIR}/include ..)
target_link_libraries(clmulti_report PUBLIC
    Boost::headers fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_options(clmulti_report PRIVATE $<$<CONFIG:Release>:-Os>)
