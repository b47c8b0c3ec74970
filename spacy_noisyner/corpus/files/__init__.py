"""From bytes on disk to lines, JSON records and table rows, whatever the format."""
