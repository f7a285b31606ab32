"""Turning a dbx project into a bundle. `steps` is the way in."""
