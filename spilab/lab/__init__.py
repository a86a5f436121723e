"""Working with readings as a bench delivers them."""
