"""Uploaded images and video."""
