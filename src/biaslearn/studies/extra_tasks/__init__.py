"""The studies of Caruana's talk: can extra tasks improve the one that matters?"""
