"""How programs get tokens, and what each token may call."""
