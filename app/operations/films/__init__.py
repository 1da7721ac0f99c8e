"""Pictures and videos: choosing what to film, and writing it."""
