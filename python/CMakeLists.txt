# What pip builds and installs: clmulti-run, its layer and clmulti-probe, without the C++ library.
cmake_minimum_required(VERSION 3.22)
project(clmulti_wheel LANGUAGES CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    message(FATAL_ERROR "clmulti's Python package is for Linux only")
endif()

set(CLMULTI_BUILD_FOLDER "" CACHE PATH "A finished build of clmulti to package, if there is one")
if(CLMULTI_BUILD_FOLDER)
    set(programs ${CLMULTI_BUILD_FOLDER}/bin/clmulti-run ${CLMULTI_BUILD_FOLDER}/bin/clmulti-probe)
    set(layer ${CLMULTI_BUILD_FOLDER}/bin/libclmulti-layer.so)
else()
    include(FetchMissing.cmake)

    # The layer is loaded into Pythons that bring an older C++ library of their own, as conda's do.
    include(CheckLinkerFlag)
    check_linker_flag(CXX -static-libstdc++ has_static_libstdcxx)
    add_link_options(-s $<$<BOOL:${has_static_libstdcxx}>:-static-libstdc++>)

    set(CLMULTI_BUILD_TOOLS ON)
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
    set(CMAKE_SKIP_RPATH ON)
    add_subdirectory(.. clmulti EXCLUDE_FROM_ALL)
    set_target_properties(clmulti-run clmulti-probe PROPERTIES EXCLUDE_FROM_ALL OFF)
    set(programs $<TARGET_FILE:clmulti-run> $<TARGET_FILE:clmulti-probe>)
    set(layer $<TARGET_FILE:clmulti_layer>)
endif()

# They end up as under `cmake --install`, so clmulti-run finds the layer in the same way.
install(PROGRAMS ${programs} DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(FILES ${layer} DESTINATION ${SKBUILD_DATA_DIR}/libexec/clmulti)
