"""Check commits out in temporary worktrees, and add or remove the user's own worktrees."""
