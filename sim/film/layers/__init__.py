"""What a film shows besides its scenes: titles, pictures, video files, and a person's cursor."""
