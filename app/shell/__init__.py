"""The window, its menus and its layout. It wires the features together."""
