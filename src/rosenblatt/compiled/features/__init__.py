"""Kernels that turn cells of UTF-8 text into numbers, keys and rows."""
