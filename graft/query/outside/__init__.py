"""Find what a query's commands take from outside the commit: programs, files, variables and refs.

`shell_words.py` splits a command, `named.py` picks out what it names, and `survey.py` says how
each of those things is now. `tracker.py` compares that with how they were for a stored result.
"""
