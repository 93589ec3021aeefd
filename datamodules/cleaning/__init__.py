"""From a raw recording to a Walk."""
