# The library's code. Tests of its parts link this directly, since a shared build hides them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
# These two folders are targets of their own.
list(FILTER sources EXCLUDE REGEX "^(layer|report)/")
add_library(clmulti_objects OBJECT ${sources})
clmulti_compile_options(clmulti_objects)
set_target_properties(clmulti_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
# One translation unit for each top folder builds four times faster, and lets the launch path inline.
# Those of program/ are large and off that path, so each of its own folders gets one.
set_target_properties(clmulti_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
    string(REGEX REPLACE "^(program/)?([^/]+)/.*" "\\2" group ${source})
    string(REGEX REPLACE "^core$" api group ${group}) # A launch passes through both.
    string(REGEX REPLACE "^compile$" build group ${group}) # Both parse the same large headers.
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
# GCC sees an overread in moving a Boost small_vector whose size it cannot bound.
target_compile_options(clmulti_objects PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
# A project that fetches the library and chooses no build type should still get fast launches.
if(NOT MSVC AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(clmulti_objects PRIVATE $<$<CONFIG:>:-O2>)
endif()
target_include_directories(clmulti_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(clmulti_objects PUBLIC
    OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS}
    Boost::headers fmt::fmt-header-only nlohmann_json::nlohmann_json)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl/library/*.cl)
clmulti_embed_kernels(clmulti_objects NAMESPACE clmulti::detail::kernels FILES ${kernels})

add_library(clmulti $<TARGET_OBJECTS:clmulti_objects>)
add_library(clmulti::clmulti ALIAS clmulti)
set_target_properties(clmulti PROPERTIES
    LINKER_LANGUAGE CXX
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(clmulti PUBLIC cxx_std_20)
target_include_directories(clmulti PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(clmulti PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    target_link_options(clmulti PRIVATE "LINKER:--version-script=${exports}")
    set_target_properties(clmulti PROPERTIES LINK_DEPENDS ${exports})
endif()
