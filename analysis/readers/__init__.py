"""Eye trackers' files, read into one samples table."""
