"""Hold the results of queries to the limits under `checks:` in graft.yaml."""
