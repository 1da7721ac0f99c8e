"""Any Gymnasium environment, played as it is in a guest process, behind the scene interface."""
