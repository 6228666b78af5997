"""Which workflows a goal gets, with which arguments, and in which words."""
