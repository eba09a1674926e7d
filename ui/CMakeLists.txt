# The window's widgets.
