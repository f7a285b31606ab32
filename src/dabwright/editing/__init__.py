"""Changing users' YAML files in place, and nothing in them but what was asked."""
