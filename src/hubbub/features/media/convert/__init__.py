"""Turns an upload into the sizes that are stored.

Each upload is read by a process of its own, so a decoder's crash or hang takes nothing else with it, and the
web processes never hold the decoders' memory.
"""
