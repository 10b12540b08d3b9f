"""The browser display.

The page holds only the pixels in view. It asks over a WebSocket for those it lacks, one question at a time, so a slow
or hidden tab has nothing queued for it.
"""
