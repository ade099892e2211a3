# Judges and logs after replying, and changes nothing.
mode: observe
