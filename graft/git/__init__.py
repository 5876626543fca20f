"""Everything git: the only package that imports pygit2."""
