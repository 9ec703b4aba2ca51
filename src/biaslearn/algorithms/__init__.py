"""The systems of Caruana's talk, as libraries that know of no study."""
