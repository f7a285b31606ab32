"""Executes the jobs of the embedded workspace on this machine."""
