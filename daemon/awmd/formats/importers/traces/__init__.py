"""Playwright's `trace.zip`."""
