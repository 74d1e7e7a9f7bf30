"""Linking pipelines, and drawing with them before and after."""
