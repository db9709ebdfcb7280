# A toolchain file that builds for Windows on Debian or Ubuntu. MINGW_PROCESSOR is x86_64 or i686.
set(MINGW_PROCESSOR x86_64 CACHE STRING "The processor to build for")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MINGW_PROCESSOR)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR ${MINGW_PROCESSOR})
set(CMAKE_C_COMPILER ${MINGW_PROCESSOR}-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER ${MINGW_PROCESSOR}-w64-mingw32-g++-posix)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# Programs then need no DLL of the compiler's beside them.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CLMULTI_GTEST_SOURCE /usr/src/googletest CACHE PATH "")
set(borrowed ${CMAKE_BINARY_DIR}/borrowed)
set(OpenCL_INCLUDE_DIR ${borrowed}/include CACHE PATH "")
set(OpenCL_LIBRARY ${borrowed}/libOpenCL.dll.a CACHE FILEPATH "")
get_property(is_trial GLOBAL PROPERTY IN_TRY_COMPILE)

if(NOT is_trial AND NOT EXISTS ${OpenCL_LIBRARY})
    # The libraries that clmulti uses are only headers, so the host's serve. They get a prefix of
    # their own, because Linux's headers lie beside them.
    file(MAKE_DIRECTORY ${borrowed}/include)
    foreach(folder boost CL CLI fmt nlohmann)
        file(CREATE_LINK /usr/include/${folder} ${borrowed}/include/${folder} SYMBOLIC)
    endforeach()
    # fmt's package checks that its compiled library is there, though nothing links it.
    file(GLOB parts RELATIVE /usr /usr/share/cmake/CLI11 /usr/share/cmake/nlohmann_json
        /usr/lib/*/cmake/[Bb]oost* /usr/lib/*/cmake/fmt /usr/lib/*/libfmt.*)
    foreach(part IN LISTS parts)
        cmake_path(GET part PARENT_PATH folder)
        file(COPY /usr/${part} DESTINATION ${borrowed}/${folder})
    endforeach()

    # Programs are linked against a stand-in for OpenCL.dll that has the functions of OpenCL 1.2 and
    # no others. It is the header itself, with an empty body after each declaration.
    execute_process(
        COMMAND ${CMAKE_CXX_COMPILER} -shared -w -I include -x c++ include/CL/cl.h
                -DCL_TARGET_OPENCL_VERSION=120 -DCL_API_SUFFIX_USER={}
                -DCL_USE_DEPRECATED_OPENCL_1_0_APIS -DCL_USE_DEPRECATED_OPENCL_1_1_APIS
                -o OpenCL.dll -Wl,--kill-at,--out-implib,${OpenCL_LIBRARY}
        WORKING_DIRECTORY ${borrowed}
        COMMAND_ERROR_IS_FATAL ANY)
endif()
file(GLOB CMAKE_PREFIX_PATH ${borrowed}/lib/*/cmake ${borrowed}/share/cmake)
