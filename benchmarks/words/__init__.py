"""Fits the model that reads questions in words, and measures it on databases that the fit did not see."""
