"""Writing bundle configuration for resources that already exist in a workspace."""
