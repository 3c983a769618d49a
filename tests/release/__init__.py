"""What each release leaves behind, and what later ones must keep of it."""
