"""What any MuJoCo scene shares: a model as plain arrays, and its drawing, cameras and contacts."""
