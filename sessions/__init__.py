"""What is asked for, what came out, and running the one to get the other."""
