"""Drops a file on an X11 window as a file manager does, by the XDND protocol."""

import contextlib

from Xlib import X, Xatom
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage, SelectionNotify

_XDND_VERSION = 5


def drop_file(display_name, window_id, path):
    """With no path, it offers plain text, which the window does not take."""
    with contextlib.closing(Display(display_name)) as display:
        atom, target = display.intern_atom, display.create_resource_object("window", int(window_id))
        source = display.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)

        def send(name, *values):
            data = [source.id, *values, 0, 0, 0, 0][:5]
            target.send_event(ClientMessage(window=target, client_type=atom(name), data=(32, data)))

        send("XdndEnter", _XDND_VERSION << 24, atom("text/uri-list" if path else "text/plain"))
        send("XdndPosition", 0, 400 << 16 | 300, X.CurrentTime, atom("XdndActionCopy"))
        send("XdndDrop", 0, X.CurrentTime)
        display.sync()
        if path is None:
            return
        while (request := display.next_event()).type != X.SelectionRequest:
            pass
        name = request.property or Xatom.STRING
        request.requestor.change_property(name, request.target, 8, f"{path.as_uri()}\r\n".encode())
        fields = {key: getattr(request, key) for key in ("time", "requestor", "selection", "target")}
        request.requestor.send_event(SelectionNotify(property=name, **fields))
        display.sync()
