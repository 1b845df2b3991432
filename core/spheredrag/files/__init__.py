"""Panorama files, in and out."""
