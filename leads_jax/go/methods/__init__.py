"""The predictors. Each is a module with the two functions of `interface.Method`."""
