"""Runs real shaders before and after the compiler, on inputs made from their reflection."""
