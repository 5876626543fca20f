"""What `new_findings.py` needs to recognise a finding after a change: its line and its message."""
