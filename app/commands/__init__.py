"""One thin module for each command. Heavy imports wait inside the commands, for a quick start."""
