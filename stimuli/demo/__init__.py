"""The demo's photos and videos."""
