"""A second window on the virtual screen, to give the keyboard to. It needs only PsychoPy's packages."""


def other_window():
    """Open one, and return its id for xdotool."""
    from pyglet.libs.x11 import xlib

    display = xlib.XOpenDisplay(None)
    window = xlib.XCreateSimpleWindow(display, xlib.XDefaultRootWindow(display), 0, 0, 9, 9, 0, 0, 0)
    xlib.XMapWindow(display, window)
    xlib.XSync(display, False)
    return str(window)
