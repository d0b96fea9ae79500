"""Lets Selenium drive Firefox through its own protocol, since Debian has no geckodriver."""
import json
import socket

COMMANDS = {
    "newSession": "NewSession", "quit": "DeleteSession", "get": "Navigate", "goBack": "Back",
    "goForward": "Forward", "refresh": "Refresh", "getCurrentUrl": "GetCurrentURL",
    "getTitle": "GetTitle", "w3cExecuteScript": "ExecuteScript", "actions": "PerformActions",
    "findElement": "FindElement", "findChildElement": "FindElement",
    "findChildElements": "FindElements", "clickElement": "ElementClick",
    "getElementText": "GetElementText", "getElementRect": "GetElementRect",
    "getElementValueOfCssProperty": "GetElementCSSValue", "screenshot": "TakeScreenshot",
    "getWindowRect": "GetWindowRect", "setWindowRect": "SetWindowRect",
}


class Marionette:
    """What Selenium calls a command executor. Each message is its length, a colon and JSON."""

    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port), timeout=120).makefile("rwb")
        self.receive()

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) not in b":":
            length += byte
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        if command.startswith("findChild"):
            parameters["element"] = parameters["id"]
        parameters = {key: value for key, value in parameters.items() if value is not None}
        if command == "newSession":
            parameters = {}
        message = json.dumps([0, 1, f"WebDriver:{COMMANDS[command]}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result if isinstance(result, dict) and "value" in result else {"value": result}

    def close(self):
        self.stream.close()
