"""Tasks: read from tasks.md files or added by hand, and kept in one dependency graph."""
