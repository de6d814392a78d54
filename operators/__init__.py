"""Operators: poll, invoke and report. The work is a call to `api`."""
