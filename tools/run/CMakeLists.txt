find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(clmulti-run ${sources})
clmulti_compile_options(clmulti-run)
target_compile_options(clmulti-run PRIVATE $<$<CONFIG:Release>:-Os>)
target_include_directories(clmulti-run PRIVATE ..)
target_link_libraries(clmulti-run PRIVATE clmulti_report CLI11::CLI11 ${CMAKE_DL_LIBS})

# It finds the layer beside itself in a build folder, and by this path once installed.
set(layer_folder ${CMAKE_INSTALL_LIBEXECDIR}/clmulti)
file(RELATIVE_PATH bin_to_layer
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/clmulti)
target_compile_definitions(clmulti-run PRIVATE
    CLMULTI_VERSION="${PROJECT_VERSION}" INSTALLED_LAYER_FOLDER="${bin_to_layer}")
add_dependencies(clmulti-run clmulti_layer)
install(TARGETS clmulti-run)
install(TARGETS clmulti_layer LIBRARY DESTINATION ${layer_folder})
