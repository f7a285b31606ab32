"""Cluster policies as a workspace applies them, and what compute costs."""
