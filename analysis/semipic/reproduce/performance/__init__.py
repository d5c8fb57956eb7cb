"""The performance experiments of `semipic reproduce`. Each runs shipped matrices, and draws their tables."""
