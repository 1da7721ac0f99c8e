"""Pages as SVG and PDF figures. It needs no GL."""
