"""What `hydrotone analyze` does around the pipeline. Start at `work`."""
