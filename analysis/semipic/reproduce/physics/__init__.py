"""The physics experiments. Each is a case in `cases/`, its scales in `cases/scales/`, and an analysis."""
