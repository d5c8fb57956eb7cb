"""`semipic reproduce`: the experiments of the two papers, their figures and their published numbers."""
