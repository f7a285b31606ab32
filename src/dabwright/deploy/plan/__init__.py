"""From the configuration, the state and the workspace to a list of actions. Nothing here changes anything."""
