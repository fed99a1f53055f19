"""The page's sections. Each yields the blocks that the study has data for, and none if it has no data for any."""
