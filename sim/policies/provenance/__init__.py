"""What the files around a trained policy say of its training: the task, and the wrappers around it."""
