# Downloads those of clmulti's dependencies that this machine lacks, since pip cannot install system
# packages. Only their headers are used. Afterwards find_package() finds each of them.
include(CMakePackageConfigHelpers)
include(FetchContent)
if(POLICY CMP0135)
    cmake_policy(SET CMP0135 NEW)
endif()

# Sets `source_folder`. Nothing of the download is run: "none" is a folder with no CMakeLists.txt.
function(fetch name debian_package url sha256)
    message(STATUS "Downloading ${name}; installing ${debian_package} would make that needless")
    FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${name})
    FetchContent_GetProperties(${name} SOURCE_DIR folder)
    set(source_folder ${folder} PARENT_SCOPE)
endfunction()

function(provide package)
    cmake_parse_arguments(PARSE_ARGV 1 the ""
        "LEAST;VERSION;TARGET;HEADERS;DEFINITION;DEBIAN;URL;SHA256" "")
    find_package(${package} ${the_LEAST} CONFIG QUIET)
    if(${package}_FOUND)
        return()
    endif()
    fetch(${package} ${the_DEBIAN} ${the_URL} ${the_SHA256})
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/packages/${package})
    file(WRITE ${folder}/${package}Config.cmake "
        if(NOT TARGET ${the_TARGET})
            add_library(${the_TARGET} INTERFACE IMPORTED)
            target_include_directories(${the_TARGET} INTERFACE [[${source_folder}/${the_HEADERS}]])
            target_compile_definitions(${the_TARGET} INTERFACE ${the_DEFINITION})
        endif()\n")
    write_basic_package_version_file(${folder}/${package}ConfigVersion.cmake
        VERSION ${the_VERSION} COMPATIBILITY AnyNewerVersion)
    set(${package}_DIR ${folder} CACHE PATH "" FORCE)
endfunction()

provide(Boost LEAST 1.74 VERSION 1.83.0 TARGET Boost::headers HEADERS . DEBIAN libboost-dev
    URL https://archives.boost.io/release/1.83.0/source/boost_1_83_0.tar.bz2
    SHA256 6478edfe2f3305127cffe8caf73ea0176c53769f4bf1585be237eb30798c3b8e)
provide(fmt LEAST 8 VERSION 9.1.0 TARGET fmt::fmt-header-only HEADERS include DEBIAN libfmt-dev
    DEFINITION FMT_HEADER_ONLY=1
    URL https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz
    SHA256 5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2)
provide(nlohmann_json LEAST 3.10 VERSION 3.11.3 TARGET nlohmann_json::nlohmann_json
    HEADERS include DEBIAN nlohmann-json3-dev
    URL https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
    SHA256 d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d)
provide(CLI11 LEAST 2.1 VERSION 2.1.2 TARGET CLI11::CLI11 HEADERS include DEBIAN libcli11-dev
    URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz
    SHA256 26291377e892ba0e5b4972cdfd4a2ab3bf53af8dac1f4ea8fe0d1376b625c8cb)

# OpenCL's two sets of headers must match, so both are fetched if either is missing or too old.
find_path(opencl_bindings CL/opencl.hpp)
find_path(opencl_headers CL/cl_layer.h)
if(NOT opencl_bindings OR NOT opencl_headers)
    set(khronos https://github.com/KhronosGroup)
    set(OpenCL_INCLUDE_DIR ${CMAKE_CURRENT_BINARY_DIR}/packages/OpenCL CACHE PATH "" FORCE)
    fetch(OpenCL_Headers opencl-c-headers
        ${khronos}/OpenCL-Headers/archive/refs/tags/v2023.02.06.tar.gz
        464d1b04a5e185739065b2d86e4cebf02c154c416d63e6067a5060d7c053c79a)
    file(COPY ${source_folder}/CL DESTINATION ${OpenCL_INCLUDE_DIR})
    fetch(OpenCL_CLHPP opencl-clhpp-headers
        ${khronos}/OpenCL-CLHPP/archive/refs/tags/v2023.02.06.tar.gz
        2726106df611fb5cb65503a52df27988d80c0b8844c8f0901c6092ab43701e8c)
    file(COPY ${source_folder}/include/CL DESTINATION ${OpenCL_INCLUDE_DIR})
endif()

# The loader will do without its development package.
find_library(OpenCL_LIBRARY NAMES OpenCL libOpenCL.so.1 PATHS /usr/local/cuda/lib64)
if(NOT OpenCL_LIBRARY)
    message(FATAL_ERROR "There is no OpenCL loader (libOpenCL.so.1). Install ocl-icd-libopencl1 "
        "on Debian and Ubuntu, or ocl-icd elsewhere.")
endif()
