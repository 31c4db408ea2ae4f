"""The two parts that fit models to a table, and the code that they share."""
