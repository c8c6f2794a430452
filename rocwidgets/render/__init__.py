"""A result as text, Markdown, HTML or a figure."""
