"""Failures and experiments for any scene, made from its action space and a test of failure."""
