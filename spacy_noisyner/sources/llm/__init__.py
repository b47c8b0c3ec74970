"""Labels from language models, asked through the OpenAI chat API."""
