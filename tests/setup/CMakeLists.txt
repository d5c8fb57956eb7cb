semipic_test(setup semipic_load)
target_include_directories(test_setup SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
semipic_gpu_test(setup test_setup [device])
