"""Fuzzes the whole way of a run: judged, learned, stored and served."""
