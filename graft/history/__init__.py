"""Queries over many commits: selecting the commits, sweeping, diffing and bisecting."""
