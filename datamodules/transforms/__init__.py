"""From a Walk to clips, and augmentation."""
