"""Queries over many commits: choosing them, sweeping, comparing, bisecting and gating."""
