semipic_test(setup semipic_load)
semipic_gpu_test(setup test_setup [device])
