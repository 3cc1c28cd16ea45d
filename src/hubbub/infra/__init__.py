"""Adapters for the stores and services that features stand on."""
