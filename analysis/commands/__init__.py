"""What each command does. cli.py loads only the module of the command that was typed."""
