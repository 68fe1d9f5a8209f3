"""What makes CPython a guest of rssrun. Loops use the package rssrun instead."""
