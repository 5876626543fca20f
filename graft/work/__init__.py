"""The state of work in flight: workflows, tasks, worktrees, feedback and context."""
