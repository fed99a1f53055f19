"""The report's figures. Each function returns a matplotlib figure and leaves pyplot's state alone."""
