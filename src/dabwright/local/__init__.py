"""What `--local` points at: a workspace on loopback (`server`), and the `engine` that executes its jobs."""
