"""Films of 10 to 30 seconds that cut themselves. Each is an ordinary shot."""
