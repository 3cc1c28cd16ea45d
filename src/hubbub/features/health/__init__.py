"""Compares derived state with the rows, and repairs it. Each kind of state is one module in `structures`."""
