semipic_test(setup semipic_load)
