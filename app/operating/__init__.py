"""What an operator runs around the service: registering the App, and checking a machine."""
