"""Each question's experiment, as a frozen result with named findings. Nothing is formatted."""
