"""The numerics: arrays in, arrays out. Nothing here touches a file or formats a number."""
