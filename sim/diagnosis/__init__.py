"""What is wrong with a policy, by experiments over many episodes and by the signs in those episodes."""
