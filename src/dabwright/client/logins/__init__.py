"""The ways to log in. Each gets a `Transport`, and gives a `Token`. `session` chooses one, and keeps its token."""
