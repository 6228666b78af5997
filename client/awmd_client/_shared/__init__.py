"""What the client and the daemon both need. The daemon's `core/shared` is a link to this folder.

So its imports are relative, and of the standard library alone.
"""
