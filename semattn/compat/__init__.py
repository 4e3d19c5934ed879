"""Released names that the project itself no longer uses. Nothing outside this folder imports it.

`semattn.study` and `semattn.show` look here for a module that they lack, so each name still answers
at its old path. Imports between these modules are relative, which works under either name.
"""
