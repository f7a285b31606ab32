"""What a deployment remembers, in the workspace and in the checkout. The official CLI shares it."""
