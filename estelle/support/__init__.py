"""What every layer uses: diagnostics, options, limits and the cache."""
