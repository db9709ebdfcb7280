# What the library is built on.
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# Only fmt's headers are used, so it does not matter whether it was built for 32 or 64 bits.
function(clmulti_find_fmt)
    unset(CMAKE_SIZEOF_VOID_P)
    find_package(fmt 8 REQUIRED)
endfunction()
clmulti_find_fmt()

if(Boost_VERSION VERSION_LESS 1.81 AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # These versions of Boost do not know that libc++ has dropped std::unary_function.
    add_compile_definitions(BOOST_NO_CXX98_FUNCTION_BASE=)
endif()

if(APPLE)
    # Apple's OpenCL has no C++ bindings. Homebrew has them, in a folder that is not searched.
    find_path(CLMULTI_OPENCL_BINDINGS CL/opencl.hpp REQUIRED
        PATHS /opt/homebrew /usr/local PATH_SUFFIXES opt/opencl-clhpp-headers/include)
    include_directories(SYSTEM ${CLMULTI_OPENCL_BINDINGS})
    add_compile_definitions(CL_SILENCE_DEPRECATION)
elseif(WIN32)
    add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
    # Unoptimised templates need more sections than an ordinary object file has room for.
    add_compile_options($<IF:$<BOOL:${MINGW}>,-Wa$<COMMA>-mbig-obj,/bigobj>)
endif()
