"""The worktree of each change, and whether its branch is merged."""
