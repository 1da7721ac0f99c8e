"""The ways from what the debugger found back into training: kept starts, and corrections."""
