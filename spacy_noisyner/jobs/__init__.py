"""Jobs made of whole runs."""
