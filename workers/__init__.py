"""What runs on a runner or a laptop."""
