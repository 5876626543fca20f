"""Run a query's commands, read what they report, and turn what went wrong into an error."""
