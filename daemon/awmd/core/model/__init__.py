"""The nouns: runs, pages, targets, workflows, policy and errors."""
