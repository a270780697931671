"""One step, one loop, checkpoints and the run folder."""
