"""The player's screen, with no I/O. A local terminal and a guest's session both drive it.

Events and replies go into a `model.Model`, and keys into `input.press`. Out come the methods to
call, in `Model.commands`, and rows of styled text, from `layout.screen`.
"""
