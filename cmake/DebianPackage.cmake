# Lets cpack make a .deb of the library and the tools. The benchmarks stay out of it, since they
# link whichever rivals the building machine has.
set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} clmulti /)
set(CPACK_PACKAGE_CONTACT "The clmulti project")
set(CPACK_PACKAGE_DESCRIPTION
    "The C++20 library, its headers, its CMake and pkg-config files, clmulti-run and clmulti-probe.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-opencl-dev | opencl-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
