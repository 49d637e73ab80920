"""Input checks, the learner's state, and the driver of its epochs."""
