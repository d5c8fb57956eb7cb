semipic_test(comm semipic_comm)
semipic_gpu_test(comm test_comm [device])

foreach(ranks 2 3 8)
  add_test(NAME comm_${ranks}_ranks
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_comm> [ranks])
  set_tests_properties(comm_${ranks}_ranks PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 120)
endforeach()
semipic_gpu_test(comm_2_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test_comm> [ranks][device])
