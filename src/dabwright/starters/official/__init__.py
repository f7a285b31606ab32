"""Templates in the official CLI's format: a JSON schema of questions, and files of Go's text/template."""
