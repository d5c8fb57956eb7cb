semipic_test(step semipic_verify semipic_strategies)
semipic_gpu_test(step test_step [device])

add_test(NAME step_3_ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:test_step> [ranks])
set_tests_properties(step_3_ranks PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 300)
