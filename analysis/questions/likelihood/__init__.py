"""Maximum likelihood with noise that grows with ‖x‖."""
