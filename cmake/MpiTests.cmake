# Finds MPI, if there is one, for the tests and examples of <clmulti/mpi.hpp>.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

# clmulti_add_mpi_test(<target> RANKS <count> [LABELS <label>...])
#
# Runs the target on this machine alone, through shared memory, whatever its cores and its user.
function(clmulti_add_mpi_test target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" RANKS LABELS)
    add_test(NAME ${target}
        COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS} $<TARGET_FILE:${target}>)
    set(environment
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
        OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
        OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
        OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
        OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated
        # Open MPI does not free all that it allocates.
        LSAN_OPTIONS=detect_leaks=0
        "POCL_DEVICES=pthread pthread" CLMULTI_DEVICES=all
        CLMULTI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
    set_tests_properties(${target} PROPERTIES
        LABELS "mpi;${arg_LABELS}" TIMEOUT 120 ENVIRONMENT "${environment}")
endfunction()
