semipic_test(maxwell semipic_strategies semipic_reference)

set(environment OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
set(on_two_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test_maxwell>)
add_test(NAME maxwell_2_ranks COMMAND ${on_two_ranks} [ranks])
add_test(NAME petsc COMMAND test_maxwell [petsc])
add_test(NAME petsc_2_ranks COMMAND ${on_two_ranks} [petsc])
set_tests_properties(maxwell_2_ranks petsc petsc_2_ranks PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
if(NOT TARGET semipic_petsc)
  set_tests_properties(petsc petsc_2_ranks PROPERTIES DISABLED TRUE)
endif()
