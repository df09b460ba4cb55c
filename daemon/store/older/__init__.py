"""Reads the state folders of releases that kept a file for each thing."""
