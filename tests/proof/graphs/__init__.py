"""Small control-flow graphs: all of them, compiled in every way and run by the model."""
