"""Files: readers that yield batches of rows. Import from the modules, so that only what is used is loaded."""
