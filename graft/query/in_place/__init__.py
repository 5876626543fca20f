"""Answer about the user's own checkout: which changes count, and what moved during a run."""
