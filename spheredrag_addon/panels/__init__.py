"""The sidebar tab, the toolbar tools and the preferences."""
