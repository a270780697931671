"""What a text states, as (subject, relation, object) triples. Only parsing needs spaCy."""
