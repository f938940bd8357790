"""The public functions, in a module for each verb. Programs import them from `fcce`."""
