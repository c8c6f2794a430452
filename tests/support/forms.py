"""A calculator driven by the messages that its front end sends, with no browser."""


def type_into(calculator, field, text):
    """The screen that the view would get back."""
    calculator._on_message(None, {"kind": "edit", "id": "edit", "field": field, "text": text}, [])
    return calculator._screen


def upload(calculator, name, content, size=None):
    message = {"kind": "edit", "id": "edit", "field": "upload", "text": name, "size": size or len(content)}
    calculator._on_message(None, message, [memoryview(content)])
    return calculator._screen
