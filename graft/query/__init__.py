"""Answer one query about a commit or the working tree, from the cache or by running it."""
