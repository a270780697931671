"""What training stores, and how it is opened again."""
