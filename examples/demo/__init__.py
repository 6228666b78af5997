"""The demo: a few agents, one small site, and two changes to it."""
