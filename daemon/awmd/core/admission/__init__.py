"""What stands between a learned workflow and service."""
