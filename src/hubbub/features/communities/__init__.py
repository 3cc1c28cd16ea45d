"""The rows of communities, subscriptions and roles. The writes that use them are in `membership`."""
