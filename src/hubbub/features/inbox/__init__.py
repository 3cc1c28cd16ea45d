"""What an account is told: which notices are sent, and which of them it may see now."""
