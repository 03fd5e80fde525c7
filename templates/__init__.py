"""Replies, reports and pages."""
