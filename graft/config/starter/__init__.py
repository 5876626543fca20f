"""What `graft init` writes: three queries, and offers for the tools that a repository uses."""
