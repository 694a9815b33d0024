"""Anger and perceived gender. docs/methods/voice.md describes the models."""
