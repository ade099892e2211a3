"""Finding the slips in a profile, and running its examples."""
