"""Writing what was changed in the workspace back into the bundle's files."""
