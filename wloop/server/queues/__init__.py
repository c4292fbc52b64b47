"""Runs jobs on DBOS's queues. No other package imports DBOS."""
