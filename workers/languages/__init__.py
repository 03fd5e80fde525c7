"""One plug-in per snippet language."""
