"""Commands, permissions, job life cycle and replies."""
