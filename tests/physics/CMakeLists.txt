semipic_test(physics semipic_verify semipic_strategies)
semipic_gpu_test(physics test_physics [device])
