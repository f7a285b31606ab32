"""The ways to log in. Each gets a `Transport`, and gives a `LoginToken`. `session` chooses one, and keeps its token."""
