"""What is stored in the .blend, and what is read from and swapped into its node trees."""
