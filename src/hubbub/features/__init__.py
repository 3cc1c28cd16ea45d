"""The product, one package a feature."""
