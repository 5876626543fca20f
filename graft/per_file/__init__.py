"""Per-file queries: measure each version of each file once, and add the values up."""
