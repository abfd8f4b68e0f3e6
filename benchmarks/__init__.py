"""Accuracy and speed, measured beside peers."""
