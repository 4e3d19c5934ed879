"""Finding topics in texts, labelling them, and assigning new texts to them."""
