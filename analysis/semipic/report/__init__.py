"""`semipic report`: figures and one self-contained page for a run or a matrix."""
