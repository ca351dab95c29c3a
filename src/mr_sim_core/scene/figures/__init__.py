"""People, cows and cars as cameras see them: meshes and textures that are made, not loaded."""
