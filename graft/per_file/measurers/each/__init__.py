"""Measure files for `each`, by running the query's command on batches of them."""
