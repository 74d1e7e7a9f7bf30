"""Random structured programs, and a model that says what each must compute."""
