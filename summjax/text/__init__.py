"""Tokens, sentences, vocabularies, and casing and spacing restored."""
