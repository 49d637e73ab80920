"""Rows that do not fit in memory, and jobs that outlive a kill."""
