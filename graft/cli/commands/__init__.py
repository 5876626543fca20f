"""What each command does. The module of the same name in `grammar` declares its flags.

A command is a function of the parsed arguments. It returns its exit status, or None for 0.
"""
