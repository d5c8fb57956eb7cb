semipic_test(setup semipic_setup)
