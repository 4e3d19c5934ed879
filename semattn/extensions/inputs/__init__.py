"""Readers of users' own files: texts, scored pairs and word vectors."""
