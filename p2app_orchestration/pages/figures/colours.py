"""The colours of all figures."""

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY, LIGHT_GREY = "#1d2733", "#7b8794", "#e1e6eb"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, INK)
