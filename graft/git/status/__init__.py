"""Compare the working tree and the index with HEAD, as `git status` does."""
