"""One module for each vendor, exporting `SOURCE`. A module placed here is registered."""
