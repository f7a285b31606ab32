"""The Python API. Everything that a command does is done here."""
