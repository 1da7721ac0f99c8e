from ..tool import Kit

KIT = Kit()
