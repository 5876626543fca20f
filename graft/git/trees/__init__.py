"""Read, compare and hash the trees of commits, without a checkout."""
