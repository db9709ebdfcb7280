find_package(CLI11 2.1 REQUIRED)
include(GNUInstallDirs)

# All but the command line, so that tests can link it.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(clmulti_probe_parts STATIC ${sources})
clmulti_compile_options(clmulti_probe_parts)
target_compile_definitions(clmulti_probe_parts PUBLIC CLMULTI_VERSION="${PROJECT_VERSION}")
target_link_libraries(clmulti_probe_parts
    PUBLIC clmulti_raw fmt::fmt-header-only
    PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(clmulti_probe_parts PRIVATE ${PROJECT_SOURCE_DIR}/src)
clmulti_embed_kernels(clmulti_probe_parts NAMESPACE clmulti::probe::kernels FILES
    ${PROJECT_SOURCE_DIR}/cl/probe/spin.cl ${PROJECT_SOURCE_DIR}/cl/probe/sweep.cl
    ${PROJECT_SOURCE_DIR}/cl/workloads/axpy_sin.cl)

add_executable(clmulti-probe main.cpp command_line.cpp)
clmulti_compile_options(clmulti-probe)
target_link_libraries(clmulti-probe PRIVATE clmulti_probe_parts CLI11::CLI11)
install(TARGETS clmulti-probe)

# The times that the probe reports are not spent in its own code, so it is built for size, which is
# also quickest to compile.
if(NOT MSVC)
    target_compile_options(clmulti_probe_parts PRIVATE $<$<CONFIG:Release>:-Os>)
    target_compile_options(clmulti-probe PRIVATE $<$<CONFIG:Release>:-Os>)
endif()
