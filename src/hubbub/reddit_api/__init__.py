"""Reddit's API, so that its bots and scripts run unchanged."""
