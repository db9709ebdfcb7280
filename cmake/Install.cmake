# Installs the library with a CMake package and a pkg-config file, both of which may be moved.
include(CMakePackageConfigHelpers)

install(TARGETS clmulti EXPORT clmulti-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/clmulti TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs/ TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/clmulti)
write_basic_package_version_file(clmulti-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT clmulti-targets NAMESPACE clmulti:: DESTINATION ${package_folder})
install(FILES
    cmake/clmulti-config.cmake cmake/EmbedKernels.cmake cmake/EmbedOneKernel.cmake
    ${PROJECT_BINARY_DIR}/clmulti-config-version.cmake
    DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
    BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE pc_prefix)
cmake_path(APPEND pc_includedir [[${prefix}]] ${CMAKE_INSTALL_INCLUDEDIR})
cmake_path(APPEND pc_libdir [[${prefix}]] ${CMAKE_INSTALL_LIBDIR})
configure_file(cmake/clmulti.pc.in clmulti.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clmulti.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
