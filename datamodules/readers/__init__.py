"""One file for each format. A reader gives a raw recording, and cleans nothing."""
