"""Everything git: the only package that imports pygit2."""

from graft.git import certificates

certificates.import_pygit2()
