"""What the pointer and the keys do on the picture. Each page has one tool in hand."""
