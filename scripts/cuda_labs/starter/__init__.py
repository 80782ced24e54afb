"""What a class starts from: the solution with its //@@ parts blanked, and the tools to check them."""
