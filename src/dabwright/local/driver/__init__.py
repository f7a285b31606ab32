"""Runs the user's code inside a task's process.

Every task pays for these imports, so on the way to the user's code nothing imports `typing`, `re` or `json`.
"""
