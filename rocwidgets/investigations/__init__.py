"""Each shipped notebook's demonstrations and verdict, one module a notebook.

What those notebooks call here is public, since users keep copies of them. The rest is internal.
"""
