"""Generated from `protos/gqbe/v1` by `python protos/generate.py`."""
