"""What each command does. `graft.cli.grammar` declares its flags.

A command is a function of the parsed arguments. It returns its exit status, or None for 0.
"""
