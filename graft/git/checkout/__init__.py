"""Write the files of a commit to disk, in temporary worktrees and directories."""
