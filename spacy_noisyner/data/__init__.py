"""Labels, file formats and term lists. Nothing here uses torch."""
