"""Processes: the embedded servers, the supervisor, the web application and the worker."""
