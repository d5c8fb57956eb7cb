semipic_test(run semipic_run)
