__version__ = "0.1.0"
MATCHED_RELEASE = (1, 23)  # Of the official CLI.
