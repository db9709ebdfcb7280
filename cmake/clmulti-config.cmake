# Read by find_package(clmulti). Defines clmulti::clmulti and clmulti_embed_kernels().
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/clmulti-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/EmbedKernels.cmake")
