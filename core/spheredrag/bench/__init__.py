"""The panoramic drag benchmark."""
