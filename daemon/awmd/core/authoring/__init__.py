"""What a model adds to the tasks: names, descriptions, hints and shared sub-routines."""
