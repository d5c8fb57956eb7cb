semipic_test(tiles)
