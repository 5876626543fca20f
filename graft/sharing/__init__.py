"""Push and pull results through git refs."""
