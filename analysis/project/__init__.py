"""A user's project: its files, its configuration, a new one, and upgrades to an old one."""
