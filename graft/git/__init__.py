"""Everything git: the only package that imports pygit2."""

from graft.git.remote import certificates

certificates.import_pygit2()
