"""The parts of a Transformer, of which the papers make encoders and decoders."""
