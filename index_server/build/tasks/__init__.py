"""Runs the tasks of a build, in this process or on a cluster, and keeps the files between them."""
