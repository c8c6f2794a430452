"""Each shipped notebook's demonstrations and verdict, one module a notebook."""
