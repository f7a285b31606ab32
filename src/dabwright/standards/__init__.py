"""`dabwright.yml`: its settings, and the standards and waivers in it."""
