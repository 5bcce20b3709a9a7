"""What oTree and z-Tree write."""
