"""Builds node trees and material copies, and clears them away again."""
