"""Lightning modules and their objectives."""
