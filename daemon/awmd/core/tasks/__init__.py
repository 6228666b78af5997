"""Learns a task from runs whose requests were recorded: its wordings, its contract and its ways."""
