"""Reading pictures as cameras and scanners save them."""
