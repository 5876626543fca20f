"""Plumbing that is not particular to graft: files, processes, signals, text, times, JSON, jq."""
