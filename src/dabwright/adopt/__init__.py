"""From copied lines to standards: `standards suggest`, `standards tidy` and `fix`."""
