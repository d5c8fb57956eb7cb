semipic_test(strategies semipic_verify semipic_strategies)
semipic_gpu_test(strategies test_strategies [device],[gpu])
