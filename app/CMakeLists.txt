# The two executables.
