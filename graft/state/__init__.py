"""Evaluate queries: what a result is filed under, the cache, and running commands."""
