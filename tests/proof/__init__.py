"""What it takes to show that the compiler never changes what a shader computes."""
