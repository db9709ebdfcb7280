# A user's project. It fetches clmulti from REPOSITORY if that is given, and else finds it installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(clmulti GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(clmulti)
else()
    find_package(clmulti 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE clmulti::clmulti)
clmulti_embed_kernels(consumer FILES twice.cl)
