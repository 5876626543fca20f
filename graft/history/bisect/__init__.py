"""Bisect a range: the goal, the search along one line of commits, and which lines to search."""
