"""How many new objects a process gathers before Python searches them for cycles."""

# An import or a run is thousands of objects, so at the default of 700 the collector is hardly ever done.
THRESHOLD = 50_000
# Learning keeps many objects and leaves next to no cycles. A request's cycles may hold a whole run.
THRESHOLD_FOR_LEARNING = 500_000
