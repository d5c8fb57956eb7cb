semipic_test(comm semipic_comm)

# The same program on more ranks than a small machine has cores. Containers run as root.
set(environment OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
foreach(ranks 2 3 8)
  add_test(NAME comm_${ranks}_ranks
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_comm> [ranks])
  set_tests_properties(comm_${ranks}_ranks PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
endforeach()
