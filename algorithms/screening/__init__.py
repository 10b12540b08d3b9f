"""What is done to audio before lines are sought in it: bad channels are found, and impulses cut down."""
