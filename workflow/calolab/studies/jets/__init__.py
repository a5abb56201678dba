"""Quark and gluon jet images: the DeepFALCON study."""
