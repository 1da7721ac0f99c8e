"""Diagnosing a policy: experiments over many episodes, and the runs that show each finding."""
