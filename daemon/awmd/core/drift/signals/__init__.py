"""The tests that say that a site has changed."""
